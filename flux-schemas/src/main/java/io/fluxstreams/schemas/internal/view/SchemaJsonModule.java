package io.fluxstreams.schemas.internal.view;

import io.fluxstreams.internal.format.RowJsonModule;
import io.fluxstreams.schemas.internal.avro.AvroJson;
import io.fluxstreams.schemas.internal.protobuf.ProtobufJson;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.module.SimpleModule;

/** Adds a serializer for each format whose library is on the class path. */
public final class SchemaJsonModule implements RowJsonModule {
    @Override
    public JacksonModule module() {
        SimpleModule module = new SimpleModule("flux-schemas");
        // Lambdas, because a method reference would load the library.
        add(module, "org.apache.avro.generic.GenericContainer", value -> AvroJson.shown(value));
        add(module, "org.apache.avro.util.Utf8", Object::toString);
        add(module, "com.google.protobuf.Message", value -> ProtobufJson.shown(value));
        return module;
    }

    private static void add(SimpleModule module, String className, Function<Object, @Nullable Object> plain) {
        Class<?> type;
        try {
            type = Class.forName(className);
        } catch (ClassNotFoundException formatNotUsed) {
            return;
        }
        module.addSerializer(type, new ValueSerializer<Object>() {
            @Override
            public void serialize(Object value, JsonGenerator out, SerializationContext context) {
                context.writeValue(out, plain.apply(value));
            }
        });
    }
}
