// Reads the records that Java wrote, and writes others, with Confluent's client. Input and output are JSON.
const { readFileSync, writeFileSync } = require("node:fs");
// The package's index would also load the key stores of three clouds.
const confluent = (file) => require(`@confluentinc/schemaregistry/dist/${file}`);
const { SchemaRegistryClient } = confluent("schemaregistry-client");
const { SerdeType, HeaderSchemaIdSerializer } = confluent("serde/serde");
const { AvroSerializer, AvroDeserializer } = confluent("serde/avro");
const { JsonSerializer, JsonDeserializer } = confluent("serde/json");
const { ProtobufSerializer, ProtobufDeserializer } = confluent("serde/protobuf");
const { create, createFileRegistry, createMutableRegistry, fromJson } = require("@bufbuild/protobuf");
const { FileDescriptorSetSchema } = require("@bufbuild/protobuf/wkt");

const [url, input, output] = process.argv.slice(2);
const client = new SchemaRegistryClient({ baseURLs: [url], createAxiosDefaults: { proxy: false } });
const HEADER = "__value_schema_id";

const field = (name, number, type, typeName = null) => ({ name, jsonName: name, number, type, typeName, label: "LABEL_OPTIONAL" });
const files = createFileRegistry(fromJson(FileDescriptorSetSchema, { file: [
  { name: "place.proto", package: "peer", syntax: "proto3", messageType: [{ name: "Place", field: [field("city", 1, "TYPE_STRING")] }] },
  { name: "parcel.proto", package: "peer", syntax: "proto3", dependency: ["place.proto"], messageType: [
    { name: "Unused" },
    { name: "Depot", nestedType: [{ name: "Parcel", field: [field("grams", 1, "TYPE_INT32"), field("to", 2, "TYPE_MESSAGE", ".peer.Place")] }] },
  ] },
] }));
const parcel = { grams: 750, to: { city: "Tromsø" } };

async function write(format, topic, config, headers) {
  if (format === "protobuf") {
    const type = files.getMessage("peer.Depot.Parcel");
    return new ProtobufSerializer(client, SerdeType.VALUE, { ...config, autoRegisterSchemas: true, registry: createMutableRegistry(type) })
      .serialize(topic, create(type, parcel), headers);
  }
  const avro = format === "avro";
  const schemaType = avro ? "AVRO" : "JSON";
  const place = avro
    ? { type: "record", name: "Place", fields: [{ name: "city", type: "string" }] }
    : { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
  const schema = avro
    ? { type: "record", name: "Parcel", fields: [{ name: "grams", type: "int" }, { name: "to", type: "Place" }] }
    : { type: "object", properties: { grams: { type: "integer" }, to: { $ref: "place.json" } } };
  await client.register(`${format}-place`, { schemaType, schema: JSON.stringify(place) });
  const references = [{ name: avro ? "Place" : "place.json", subject: `${format}-place`, version: 1 }];
  await client.register(`${topic}-value`, { schemaType, schema: JSON.stringify(schema), references });
  return new (avro ? AvroSerializer : JsonSerializer)(client, SerdeType.VALUE, { ...config, useLatestVersion: true })
    .serialize(topic, parcel, headers);
}

async function main() {
  const readers = { avro: AvroDeserializer, json: JsonDeserializer, protobuf: ProtobufDeserializer };
  const results = [];
  for (const { format, topic, value, header } of JSON.parse(readFileSync(input, "utf8"))) {
    const read = await new readers[format](client, SerdeType.VALUE, { validate: true })
      .deserialize(topic, Buffer.from(value, "base64"), header ? { [HEADER]: Buffer.from(header, "base64") } : {});
    const headers = {};
    const written = await write(format, `${topic}-back`, header ? { schemaIdSerializer: HeaderSchemaIdSerializer } : {}, headers);
    results.push({ read, value: written.toString("base64"), header: headers[HEADER]?.toString("base64") });
  }
  writeFileSync(output, JSON.stringify(results, (name, value) => (name === "$typeName" ? undefined : value)));
}

main().then(() => process.exit(0), (error) => {
  console.error(error);
  process.exit(1);
});
