package io.fluxstreams.record;

import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.EnumMap;
import java.util.Map;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.cfg.MapperBuilder;
import tools.jackson.databind.module.SimpleModule;

/** The mappers that a {@link JsonSerde} derives from one base mapper, each when it is first needed. Thread-safe. */
final class JsonMappers {
    enum Form {
        VALUES,
        /** Nothing may change which bytes a key is read from and written as, or stored rows would be lost. */
        KEYS,
        CANONICAL_KEYS
    }

    private final ObjectMapper base;
    private final boolean adapt;
    private final Map<Form, ObjectMapper> derived = new EnumMap<>(Form.class);

    private JsonMappers(ObjectMapper base, boolean adapt) {
        this.base = base;
        this.adapt = adapt;
    }

    static JsonMappers adapting(ObjectMapper base) {
        return new JsonMappers(base, true);
    }

    static JsonMappers unchanged(ObjectMapper base) {
        return new JsonMappers(base, false);
    }

    ObjectMapper base() {
        return base;
    }

    synchronized ObjectMapper get(Form form) {
        return adapt || form == Form.CANONICAL_KEYS ? derived.computeIfAbsent(form, this::derive) : base;
    }

    private ObjectMapper derive(Form form) {
        MapperBuilder<?, ?> builder = base.rebuild();
        SimpleModule module = new SimpleModule("flux-streams");
        if (adapt) {
            refuseLossyInput(builder, module);
        }
        switch (form) {
            case VALUES -> keepValuesWhole(builder, module);
            case KEYS -> module.setSerializerModifier(JsonKeys.warning());
            case CANONICAL_KEYS -> {
                builder.enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED);
                module.setSerializerModifier(JsonKeys.canonical());
            }
        }
        return builder.addModule(module).build();
    }

    private static void refuseLossyInput(MapperBuilder<?, ?> builder, SimpleModule module) {
        builder.disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT);
        module.setDeserializerModifier(JsonScalars.exact());
    }

    private void keepValuesWhole(MapperBuilder<?, ?> builder, SimpleModule module) {
        builder.enable(JsonNodeFeature.USE_BIG_DECIMAL_FOR_FLOATS);
        builder.disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES);
        module.addDeserializer(Number.class, JsonScalars.untypedNumbers());
        if (!base.serializationConfig().hasExplicitTimeZone()) {
            builder.disable(
                    DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE, DateTimeFeature.NORMALIZE_DESERIALIZED_ZONE_ID);
            builder.enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID);
            module.addKeySerializer(ZonedDateTime.class, new ZonedName());
        }
    }

    /** Jackson leaves the zone out of a map's keys whatever its settings. */
    private static final class ZonedName extends ValueSerializer<ZonedDateTime> {
        @Override
        public void serialize(ZonedDateTime date, JsonGenerator out, SerializationContext context) {
            out.writeName(DateTimeFormatter.ISO_ZONED_DATE_TIME.format(date));
        }
    }
}
