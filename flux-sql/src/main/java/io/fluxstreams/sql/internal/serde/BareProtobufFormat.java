package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.Row;
import java.util.Set;
import org.apache.kafka.common.serialization.Serde;

/** PROTOBUF_NOSR: Protobuf without a registry, whose fields are numbered in the order of the columns. */
final class BareProtobufFormat implements Format {
    static final String LIBRARIES = "com.google.protobuf:protobuf-java and com.squareup.wire:wire-schema-jvm";
    static final String NULLS = "PROTOBUF_NULLABLE_REPRESENTATION";

    @Override
    public String name() {
        return "PROTOBUF_NOSR";
    }

    @Override
    public Set<String> options() {
        return Set.of(NULLS);
    }

    @Override
    public Serde<Row> serde(FormatSpec spec) {
        if (Boolean.FALSE.equals(spec.wrapSingleValue())) {
            throw new IllegalArgumentException("Protobuf has no values outside a message. Remove WRAP_SINGLE_VALUE.");
        }
        return spec.isKey() && spec.columns().size() == 0
                ? NoneFormat.NOTHING
                : SchemaFormat.withLibraries(LIBRARIES, () -> ProtobufRows.withoutRegistry(spec));
    }
}
