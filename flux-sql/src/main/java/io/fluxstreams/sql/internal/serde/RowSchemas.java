package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.schemas.internal.registry.SchemaDraft;
import io.fluxstreams.schemas.internal.registry.SchemaType;
import io.fluxstreams.schemas.internal.serde.SchemaCodec;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.SqlType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How the schemas and bodies of one registry format correspond to SQL's types and values. A type is the struct of all
 * columns, or that of one bare column. What does not correspond gives an {@code IllegalArgumentException}.
 */
interface RowSchemas {
    SchemaType type();

    /** The schema that is registered for a type. */
    SchemaDraft draft(SqlType type, FormatSpec spec);

    /** The type of a schema's data, with names as the schema has them. Given a field, it is the type of that alone. */
    SqlType typeOf(RegistryClient client, RegisteredSchema schema, FormatSpec spec, @Nullable String field);

    /** Whether the schema's data has named fields. */
    boolean isRecord(RegistryClient client, RegisteredSchema schema);

    Function<ByteBuffer, @Nullable Object> reader(
            RegistryClient client, RegisteredSchema schema, List<Integer> indexes, SqlType type, boolean key);

    SchemaCodec.BodyWriter<Object> writer(
            RegistryClient client, RegisteredSchema schema, SqlType type, FormatSpec spec);

    /** Refuses a change of a result's schema that a registry would accept, but other readers would misread. */
    default void checkChange(RegistryClient client, RegisteredSchema latest, SqlType type, FormatSpec spec) {}
}
