package io.fluxstreams.schemas.internal.registry;

/** The formats, named as in the REST API. */
public enum SchemaType {
    AVRO("Avro"),
    PROTOBUF("Protobuf"),
    JSON("JSON Schema");

    private final String label;

    SchemaType(String label) {
        this.label = label;
    }

    /** Its name in a message. */
    public String label() {
        return label;
    }
}
