package io.fluxstreams.schemas.internal.avro;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificRecord;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * Finds the generated classes of a schema that the application itself has given. Avro would want their packages listed
 * in a system property, because it also loads classes that a writer's schema names. This never does.
 */
public final class GeneratedModel extends SpecificData {
    private final Map<String, Class<?>> classes = new HashMap<>();

    GeneratedModel(Class<?> root) {
        super(root.getClassLoader());
        SpecificRecord sample = create(root);
        if (sample instanceof SpecificRecordBase generated) {
            generated.getSpecificData().getConversions().forEach(this::addLogicalTypeConversion);
        }
        setFastReaderEnabled(false);
        find(sample.getSchema(), root, root.getClassLoader());
    }

    public static Schema schemaOf(Class<?> type) {
        return create(type).getSchema();
    }

    @Override
    public @Nullable Class<?> getClass(Schema schema) {
        return isNamed(schema) ? classes.get(schema.getFullName()) : super.getClass(schema);
    }

    private void find(Schema schema, @Nullable Class<?> known, ClassLoader loader) {
        try {
            if (isNamed(schema)
                    && classes.put(
                                    schema.getFullName(),
                                    known != null ? known : Class.forName(getClassName(schema), true, loader))
                            != null) {
                return;
            }
        } catch (ClassNotFoundException e) {
            throw new IllegalArgumentException(
                    "The generated class of " + schema.getFullName() + " is not on the class path.", e);
        }
        List<Schema> parts = switch (schema.getType()) {
            case RECORD -> schema.getFields().stream().map(Schema.Field::schema).toList();
            case UNION -> schema.getTypes();
            case ARRAY -> List.of(schema.getElementType());
            case MAP -> List.of(schema.getValueType());
            default -> List.of();
        };
        parts.forEach(part -> find(part, null, loader));
    }

    private static boolean isNamed(Schema schema) {
        Schema.Type type = schema.getType();
        return type == Schema.Type.RECORD || type == Schema.Type.ENUM || type == Schema.Type.FIXED;
    }

    private static SpecificRecord create(Class<?> type) {
        try {
            return (SpecificRecord) type.getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(
                    type.getName() + " is not a class that Avro's compiler has generated.", e);
        }
    }
}
