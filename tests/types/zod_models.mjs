// Prints the schemas that Zod exports for these types.
import { createRequire } from "node:module";

// Unlike `import`, this honours NODE_PATH, which picks the release.
const { z } = createRequire(import.meta.url)("zod");

const Card = z.strictObject({ kind: z.literal("card"), last_digits: z.string().regex(/^\d{4}$/) });
const Transfer = z.strictObject({ kind: z.literal("transfer"), iban: z.string().min(15).max(34) });
const Claim = z
  .strictObject({
    id: z.uuid(),
    email: z.email(),
    filed_at: z.iso.datetime(),
    day: z.iso.date(),
    status: z.enum(["open", "paid"]),
    quantity: z.int().min(1).max(100),
    payment: z.discriminatedUnion("kind", [Card, Transfer]),
    note: z.string().max(200).nullish(),
  })
  .meta({ title: "Claim", description: "An expense claim." });
const Comment = z.strictObject({
  text: z.string(),
  get replies() {
    return z.array(Comment);
  },
});
const Everything = z.object({
  claims: z.array(Claim).min(1),
  thread: Comment.nullable(),
  point: z.tuple([z.number(), z.number(), z.string()]),
  row: z.tuple([z.string()], z.boolean()),
  by_status: z.record(z.enum(["open", "paid"]), z.int()),
  by_name: z.record(z.string(), z.unknown()),
  both: z.intersection(z.looseObject({ a: z.string() }), z.looseObject({ b: z.number() })),
  link: z.url(),
  address: z.ipv6(),
  lasts: z.iso.duration(),
  blob: z.base64(),
  code: z.string().startsWith("k-").endsWith("!"),
  step: z.number().multipleOf(0.25).lt(10).default(0.5),
  fixed: z.string().readonly(),
  anything: z.json(),
});
const formats = "guid cuid cuid2 ulid nanoid ksuid xid ipv4 cidrv4 cidrv6 base64url e164 jwt emoji hex hostname";
const Texts = z.object({
  ...Object.fromEntries(formats.split(" ").map((format) => [format, z[format]()])),
  opens: z.iso.time(),
  lower: z.string().lowercase().includes("a.b"),
  width: z.templateLiteral([z.int(), z.enum(["px", "em"])]),
});

const types = {
  Claim,
  Comment,
  Everything,
  Texts,
  Email: z.email(),
  Int: z.int(),
  Uuid: z.uuid(),
  Moment: z.iso.datetime(),
};
const lines = Object.entries(types).flatMap(([name, type]) =>
  ["input", "output"].map((io) => `"${name}.${io}": ${JSON.stringify(z.toJSONSchema(type, { io }))}`),
);
console.log(`{\n${lines.join(",\n")}\n}`);
