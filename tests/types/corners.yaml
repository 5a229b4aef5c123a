# Corners of the type check that random schemas seldom reach.
#
# `from` is a type, and `at` takes its part at a path, which is there `always` or not, and is `declared` or not.
# Against `into`, it `is` holds or undecided, or breaks with this `witness`. Or it has these `kinds` or `lengths`.

# The quick proof

a reference with kinds beside it: {from: {$ref: '#/$defs/A', $defs: {A: {type: string}}}, into: {type: integer}, witness: ''}
another multiple: {from: {type: integer, multipleOf: 2}, into: {multipleOf: 3}, witness: 2}
another pattern: {from: {type: string, pattern: '^a$'}, into: {pattern: '^b$'}, witness: a}
one value more: {from: {enum: [a, b]}, into: {enum: [a, c]}, witness: b}
one part of two: {from: {allOf: [{type: integer}, {minimum: 0}]}, into: {allOf: [{type: integer}, {minimum: 1}]}, witness: 0}
a field that the producer leaves open: {from: {type: object, properties: {a: true}}, into: {properties: {b: {type: 'null'}}}, witness: {b: false}}
a bound that is only touched: {from: {type: number, minimum: 1}, into: {exclusiveMinimum: 1}, witness: 1}
an open bound further out: {from: {type: integer, exclusiveMinimum: 0}, into: {minimum: 2}, witness: 1}
two references: {from: {$ref: '#/$defs/A', $defs: {A: {type: string}}}, into: {$ref: '#/$defs/A', $defs: {A: {type: integer}}}, witness: ''}

# Branches that share a value

tags that neither side requires:
  from: {type: object, maxProperties: 0}
  into: {oneOf: [{type: object, properties: {k: {const: a}}}, {type: object, properties: {k: {const: b}}}]}
  witness: {}
optional tags, with a field to tell the first value apart:
  from: {type: object, properties: {k: false}}
  into: {oneOf: [{type: object, properties: {k: {const: a}}}, {type: object, required: [n], properties: {k: {const: b}}}]}
  witness: {n: null}
tags of different names:
  from: {type: object, required: [j], properties: {j: {const: a}}}
  into: {oneOf: [{type: object, required: [j], properties: {j: {const: a}}}, {type: object, required: [k], properties: {k: {const: b}}}]}
  witness: {j: a, k: b}
tags that share a value:
  from: {type: object, required: [k], properties: {k: {enum: [a, bb]}}}
  into: {oneOf: [{type: object, required: [k], properties: {k: {enum: [a, bb]}}}, {type: object, required: [k], properties: {k: {enum: [bb, c]}}}]}
  witness: {k: bb}
tags say nothing of other kinds:
  from: {type: string}
  into: {oneOf: [{required: [k], properties: {k: {const: a}}, type: [object, string]}, {required: [k], properties: {k: {const: b}}, minLength: 1, type: [object, string]}]}
  witness: a
enums that share a value: {from: {type: string, maxLength: 1, pattern: '[ab]'}, into: {oneOf: [{enum: [a, b]}, {enum: [b, c]}]}, witness: b}
the last two of three overlap: {from: {type: integer}, into: {oneOf: [{type: string}, {type: integer, maximum: 5}, {type: integer, minimum: 5}]}, witness: 5}

# Lists

a repeat after a tuple: {from: {type: array, prefixItems: [{const: 1}, {const: 2}], items: {const: 3}}, into: {uniqueItems: true}, witness: [1, 2, 3, 3]}
two different bad elements:
  from: {type: array, prefixItems: [{const: 0}], items: {enum: [1, 2]}}
  into: {anyOf: [{items: {enum: [0, 1]}}, {items: {enum: [0, 2]}}]}
  witness: [0, 2, 1]
a unique list must move an element aside:
  from: {type: array, uniqueItems: true, minItems: 3, prefixItems: [{enum: [1, 2]}, {enum: [2, 3]}, {const: 1}], items: false}
  into: false
  witness: [2, 3, 1]
three places for two values:
  from: {type: array, uniqueItems: true, minItems: 4, prefixItems: [{enum: [1, 2]}, {enum: [1, 2]}, {enum: [1, 2]}, {type: integer}]}
  into: false
  is: holds
a unique list of one more than there are:
  from: {type: array, uniqueItems: true, items: {type: integer, minimum: 1, maximum: 15}}
  into: {maxItems: 14}
  witness: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
a tuple and its rest are counted: {from: {type: array, minItems: 3, maxItems: 3, prefixItems: [{const: 1}], items: {const: 2}}, into: false, witness: [1, 2, 2]}
a run is judged at each place of a tuple: {from: {type: array, minItems: 3, items: {const: 1}}, into: {anyOf: [{prefixItems: [true, true], items: {const: 2}}, {maxItems: 0}]}, witness: [1, 1, 1]}
a listed list: {from: {type: array, maxItems: 1, items: {const: 1}}, into: {enum: [[], [1]]}, is: holds}
no bounds: {from: {type: array}, lengths: [0, 100]}
both bounds: {from: {type: array, minItems: 3, maxItems: 70}, lengths: [3, 70]}
bounds at the ends: {from: {type: array, minItems: 1, maxItems: 99}, lengths: [1, 99]}
bounds past the cap: {from: {type: array, minItems: 200}, lengths: [100, 100]}
a guess is no element, though another place has its value:
  from: {type: array, uniqueItems: true, prefixItems: [{enum: [x, z]}, {type: string, pattern: '^(?=x)[a-z]+$'}], items: false}
  into: {prefixItems: [true, {pattern: '^(?!y)[a-z]+$'}]}
  is: undecided

# Objects

two other fields that must differ:
  from: {type: object, additionalProperties: {enum: [1, 2]}}
  into: {anyOf: [{additionalProperties: {const: 1}}, {additionalProperties: {const: 2}}]}
  witness: {'': 2, other: 1}
three other fields that must differ:
  from: {type: object, additionalProperties: {enum: [1, 2, 3]}}
  into: {anyOf: [{additionalProperties: {enum: [1, 2]}}, {additionalProperties: {enum: [1, 3]}}, {additionalProperties: {enum: [2, 3]}}]}
  witness: {'': 3, a: 2, other: 1}
a named field is the other side's extra one:
  from: {type: object, properties: {a: {const: 1}}, additionalProperties: false}
  into: {additionalProperties: {const: 2}}
  witness: {a: 1}
a named field has a bad name: {from: {type: object, properties: {a: true, bb: true}, additionalProperties: false}, into: {propertyNames: {maxLength: 1}}, witness: {bb: null}}
a good name is no way out: {from: {type: object, properties: {a: true}, additionalProperties: false}, into: {propertyNames: {maxLength: 1}}, is: holds}
padding takes no name twice: {from: {type: object, minProperties: 2, propertyNames: {enum: [a, b]}, additionalProperties: {enum: [1, 2]}}, into: {additionalProperties: {const: 1}}, witness: {a: 2, b: 1}}
padding from named fields: {from: {type: object, minProperties: 2, required: [a], properties: {a: true, b: true, c: true}, additionalProperties: false}, into: {required: [b]}, witness: {a: null, c: null}}
too few fields to pad with: {from: {type: object, minProperties: 3, properties: {a: true, b: true}, additionalProperties: false}, into: false, is: holds}
more required than allowed: {from: {type: object, required: [a, b], minProperties: 3, maxProperties: 2}, into: false, is: holds}
the lightest bad field:
  from: {type: object, required: [a, b], properties: {a: {type: string, minLength: 5}, b: {type: string}}}
  into: {properties: {a: {maxLength: 5}, b: {maxLength: 2}}}
  witness: {a: aaaaaa, b: ''}
the lightest bad field has a bad name:
  from: {type: object, propertyNames: {const: b}}
  into: {properties: {a: {type: string}, b: {maxLength: 2}}}
  witness: {b: aaa}
a listed object: {from: {type: object, additionalProperties: false, properties: {a: {const: 1}}}, into: {enum: [{}, {a: 1}]}, is: holds}
padding stops at the count: {from: {type: object, minProperties: 1, maxProperties: 1, properties: {a: true, b: true}, additionalProperties: false}, into: false, witness: {a: null}}

# Numbers

a negative range: {from: {type: integer, maximum: -7, multipleOf: 3}, into: {maximum: -10}, witness: -9}
a range of one fraction: {from: {type: number, minimum: 0.25, maximum: 0.25}, into: {type: integer}, witness: 0.25}
a range of one that is no multiple: {from: {type: number, minimum: 3, maximum: 3, multipleOf: 2}, into: false, is: holds}
two divisors: {from: {type: integer, minimum: 1, allOf: [{multipleOf: 4}, {multipleOf: 6}]}, into: {minimum: 13}, witness: 12}
a far start: {from: {type: integer, minimum: 1000000000001, multipleOf: 7}, into: false, witness: 1000000000006}
only fractions are left: {from: {oneOf: [{type: number}, {type: integer}]}, kinds: a number that is not whole}
whole numbers between two neighbours: {from: {type: integer, exclusiveMinimum: 0, exclusiveMaximum: 1}, kinds: no value}
numbers with one bound: {from: {type: number, minimum: 0}, kinds: a number}

# Texts

the empty text is listed: {from: {type: string, maxLength: 0}, into: {enum: ['']}, is: holds}
the first texts are listed: {from: {type: string, maxLength: 1}, into: {enum: ['', a, b]}, witness: c}
a word ends: {from: {type: string, pattern: '^a\b.$'}, into: false, witness: a-}
a word goes on: {from: {type: string, pattern: '^-\b.$'}, into: false, witness: -a}
a look behind at one character: {from: {type: string, pattern: '^[ab](?<!a)$'}, into: {const: b}, is: holds}
a look behind at two characters: {from: {type: string, pattern: '^[ab]{2}(?<=ab)$'}, into: {const: ab}, is: holds}
only one choice is anchored: {from: {const: cb}, into: {pattern: '^a|b'}, is: holds}
a length in the middle of a cycle: {from: {type: string, pattern: '^xy(abc)*z$', minLength: 13, maxLength: 15}, into: false, witness: xyabcabcabcabcz}
no length in a cycle fits: {from: {type: string, pattern: '^xy(abc)*z$', minLength: 1000, maxLength: 1001}, into: false, is: holds}
a long text against a second pattern: {from: {type: string, pattern: '^a*$', minLength: 1000, maxLength: 1000}, into: {anyOf: [{pattern: '^(aaaaa)*$'}, {maxLength: 1}]}, is: holds}
a long text that a second pattern misses: {from: {type: string, minLength: 1000, maxLength: 1000}, into: {anyOf: [{pattern: '^(.|\n|\r|\u2028|\u2029){1000}$'}, {maxLength: 1}]}, is: holds}
a name that two groups share: {from: {const: bb}, into: {pattern: '^(?:(?<n>a)|(?<n>b))\k<n>$'}, is: holds}
the second group: {from: {const: abb}, into: {pattern: '^(a)(b)\2$'}, is: holds}
not the first group: {from: {const: aba}, into: {pattern: '^([ab])([ab])\2$'}, witness: aba}
a named group among others: {from: {const: abb}, into: {pattern: '^(?<m>a)(?<n>b)\k<n>$'}, is: holds}
a reference before its group: {from: {const: aab}, into: {pattern: '^aa(?<=\1(a))b$'}, is: holds}
a capture in a look ahead is kept: {from: {const: aab}, into: {pattern: '^(?=(a+))\1b$'}, is: holds}
a lazy capture is the shortest: {from: {const: aa}, into: {pattern: '^(?=(a+?))\1$'}, witness: aa}
a greedy capture is the longest: {from: {const: aa}, into: {pattern: '^(?=(a+))\1$'}, is: holds}
a round forgets inner groups: {from: {const: ab}, into: {pattern: '^(?:(?:(a))+|b)+\1$'}, is: holds}
a counted repeat before a reference: {from: {const: aaaa}, into: {pattern: '^(a){1,2}\1$'}, witness: aaaa}
a boundary beside a reference: {from: {const: a-a}, into: {pattern: '^(a)\b-\b\1$'}, is: holds}
a pair of surrogates: {from: {const: "\U0001F601"}, into: {pattern: '^\uD83D\uDE01$'}, is: holds}
two escapes that are no pair: {from: {const: ABC}, into: {pattern: '^\u0041\u0042\u{43}$'}, is: holds}
each control escape: {from: {const: "\t\n\v\f\r\x01"}, into: {pattern: '^\t\n\v\f\r\ca$'}, is: holds}
a flag holds in an inner group: {from: {const: A}, into: {pattern: '^(?i:(?:a))$'}, is: holds}
a line ends only with the flag: {from: {const: "a\nb"}, into: {pattern: '(?s:a$)'}, witness: "a\nb"}
the last character: {from: {const: "\U0010FFFF"}, into: {pattern: '^[^a]$'}, is: holds}
a class ends where it says: {from: {type: string, pattern: '^\p{Nd}$', maxLength: 1}, into: {pattern: '^[^:]$'}, is: holds}
a boundary that ignores case: {from: {type: string, pattern: '(?i:a\b)'}, into: {maxLength: 9}, is: undecided}
a bracket in a class opens no group: {from: {const: '?'}, into: {pattern: '^[(?ii:]$'}, is: holds}
nor does an escaped bracket: {from: {const: '(ii:'}, into: {pattern: '^\(?ii:$'}, is: holds}
groups side by side are not nested: {from: {const: ''}, into: {pattern: '()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()()'}, is: holds}
the longest email address: {from: {type: string, format: email, minLength: 318}, kinds: text}
an owed round may be empty: {from: {const: a}, into: {pattern: '^(?:a|^){2}$'}, is: holds}
a lazy repeat takes its owed round: {from: {const: aba}, into: {pattern: '^(a)b+?\1$'}, is: holds}
half a pair and four digits are no pair: {from: {const: "\U0001F601", pattern: '^\uD83DDE01$'}, kinds: no value}

# Paths

every branch has the field:
  from: {anyOf: [{type: object, required: [a], properties: {a: {const: 1}}}, {type: object, required: [a], properties: {a: {const: 2}}}]}
  at: a
  always: true
  declared: true
  into: {const: 1}
  witness: 2
one of two parts declares it:
  {from: {type: object, allOf: [{properties: {a: {const: 1}}}, {properties: {a: true, b: true}}]}, at: a, always: false, declared: true, into: {const: 1}, is: holds}
a listed value that is no object: {from: {enum: [{a: 1}, 2]}, at: a, always: false, declared: true, into: {const: 1}, is: holds}
a list that may be null: {from: {type: [array, 'null'], minItems: 1}, at: 'x[0]', always: false, declared: false, kinds: no value}
the place after the last sure one: {from: {type: object, required: [x], properties: {x: {type: array, minItems: 1}}}, at: 'x[1]', always: false, declared: true, kinds: any value}
a branch that its neighbour rules out:
  from: {type: object, required: [k], properties: {k: {const: a}}, anyOf: [{properties: {k: {const: a}, v: {type: string}}}, {properties: {k: {const: b}, v: {type: integer}}}]}
  at: v
  always: false
  declared: true
  kinds: text
the first place of a list that may be null:
  {from: {type: object, required: [x], properties: {x: {type: [array, 'null'], minItems: 1}}}, at: 'x[0]', always: false, declared: true, kinds: any value}
a field behind a reference with kinds beside it:
  {from: {type: object, $ref: '#/$defs/A', $defs: {A: {required: [a], properties: {a: {type: string}}}}}, at: a, always: true, declared: true, kinds: text}
