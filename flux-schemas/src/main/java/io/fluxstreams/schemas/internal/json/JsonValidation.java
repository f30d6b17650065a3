package io.fluxstreams.schemas.internal.json;

import com.networknt.schema.Schema;
import com.networknt.schema.SchemaException;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.fluxstreams.schemas.internal.registry.RegisteredSchema;
import io.fluxstreams.schemas.internal.serde.PlainJson;
import java.util.Comparator;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/** The only class that needs the validator. A {@code $ref} is looked for among the schema's references, and nowhere else. */
final class JsonValidation {
    private static final String BASE = "https://registry.invalid/";
    private static final int MAX_ERRORS = 3;

    private JsonValidation() {}

    /** Passes on JSON that the schema allows, and throws for any other. */
    static UnaryOperator<byte[]> of(RegisteredSchema schema, Map<String, RegisteredSchema> references) {
        Function<String, @Nullable String> texts = iri -> references.entrySet().stream()
                .filter(reference -> iri.equals(reference.getKey()) || iri.endsWith("/" + reference.getKey()))
                .max(Comparator.comparing(reference -> reference.getKey().length()))
                .map(reference -> reference.getValue().text())
                .orElse(null);
        Schema validator;
        try {
            validator = SchemaRegistry.withDefaultDialect(
                            SpecificationVersion.DRAFT_7, builder -> builder.schemas(texts))
                    .getSchema(SchemaLocation.of(BASE + "root"), PlainJson.MAPPER.readTree(schema.text()));
            validator.initializeValidators();
        } catch (SchemaException e) {
            throw new SerializationException(
                    schema + " is not valid, or has a $ref that is not among its references: " + e.getMessage(), e);
        }
        return bytes -> {
            var errors = validator.validate(PlainJson.MAPPER.readTree(bytes));
            if (!errors.isEmpty()) {
                throw new SerializationException("It breaks " + schema + ": "
                        + errors.stream().limit(MAX_ERRORS).map(String::valueOf).collect(Collectors.joining("; "))
                        + ".");
            }
            return bytes;
        };
    }
}
