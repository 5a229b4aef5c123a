//! Rules on one file: its bytes, its syntax, its fields and the files that it names.

rules! {
    /// A file must be UTF-8, or UTF-16 with a byte-order mark. Other bytes could be read in more than one way.
    NOT_TEXT = error "E-SCHEMA" "not-utf8";
    /// A file that cannot be read cannot be checked.
    UNREADABLE_FILE = error "E-SCHEMA" "unreadable-file";
    /// A spec's fields stand between two lines of `---` at the top of the file.
    NO_FRONT_MATTER = error "E-SCHEMA" "no-front-matter";
    /// A line of `---` ends the fields. Controls after it would be prose, and nothing would enforce them.
    STRAY_DELIMITER = error "E-SCHEMA" "stray-delimiter";
    /// Fields are written in YAML 1.2.
    YAML_SYNTAX = error "E-SCHEMA" "yaml-syntax";
    /// YAML is indented with plain spaces. A tab or a no-break space looks the same and is not.
    ODD_INDENTATION = error "E-SCHEMA" "odd-indentation";
    /// Text that holds a colon and a space, or starts with a sign such as `*` or `@`, needs quotes.
    UNQUOTED_TEXT = error "E-SCHEMA" "unquoted-text";
    /// Word processors turn quotes into curly ones. YAML and JSON take those as part of the text.
    CURLY_QUOTES = error "E-SCHEMA" "curly-quotes";
    /// Where a key stands twice, one value would silently replace the other.
    REPEATED_KEY = error "E-SCHEMA" "repeated-key";
    /// A YAML tag such as `!env` asks the reader to run something. A spec is data alone.
    YAML_TAG = error "E-SCHEMA" "yaml-tag";
    /// Read as a number, `+92300` or `007` loses characters, and JSON has no infinity.
    ODD_NUMBER = error "E-SCHEMA" "odd-number";
    /// Scenarios, expected results and `.json` types are strict JSON.
    JSON_SYNTAX = error "E-SCHEMA" "json-syntax";
    /// The limits keep every check quick: 16 MiB a file, 64 levels of nesting, one million values and
    /// 64 MiB of text after aliases are expanded, 1,000 digits in a number, and 32 layers.
    PAST_LIMIT = error "E-SCHEMA" "past-limit";
    /// A field that ziac does not know would be a control that nothing enforces.
    UNKNOWN_FIELD = error "E-SCHEMA" "unknown-field";
    /// Each field takes one kind of value. Names and fixed words are case-sensitive.
    INVALID_VALUE = error "E-SCHEMA" "invalid-value";
    /// A layer may give part of a record, but the resolved project must have every required field.
    MISSING_FIELD = error "E-SCHEMA" "missing-field";
    /// Each kind of node, trigger, tool and oracle has its own fields. Another kind's field would be ignored.
    FOREIGN_FIELD = error "E-SCHEMA" "foreign-field";
    /// An id names one record. Ids that differ only in `-` and `_` would be one name in generated code.
    DUPLICATE_ID = error "E-SCHEMA" "duplicate-id";
    /// A file that a field names is part of the contract, so it must exist.
    MISSING_ARTIFACT = error "E-SCHEMA" "missing-artifact";
    /// A layer reads only its own folder, and its parents' files by package id. This keeps one customer's
    /// files out of another's worker.
    ARTIFACT_OUTSIDE = error "E-ISOLATION" "artifact-outside";
    /// Types use the part of JSON Schema that ziac can prove things about. Other keywords are refused, not ignored.
    UNSUPPORTED_KEYWORD = error "E-SCHEMA" "unsupported-keyword";
    /// Each keyword of a type takes one kind of value.
    INVALID_TYPE = error "E-SCHEMA" "invalid-type";
    /// A reference must lead to a type in a local file, and must not be defined only by itself.
    BROKEN_REFERENCE = error "E-SCHEMA" "broken-reference";
    /// Specs are shared, committed and shown to models, so they hold references to credentials, never values.
    SECRET_FOUND = error "E-SECRET" "secret-found";
    /// A citation lets a reader check a decision, so its page and concept must exist.
    UNKNOWN_CITATION = error "E-CITE" "unknown-citation";
    /// A citation into an outside System of Record is checked against a verified snapshot of its release.
    NO_SNAPSHOT = warning "E-EVIDENCE" "no-snapshot";
}
