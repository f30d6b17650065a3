package io.fluxstreams.query.internal.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.internal.format.RowJsonModule;
import io.fluxstreams.window.Window;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.cfg.MapperBuilder;

/** Writes a row as one line of JSON. The application's mapper writes only the key and the value. */
public final class RowJson {
    private final ObjectWriter writer;

    public RowJson(ObjectMapper mapper) {
        writer = withServices(mapper).writer().without(SerializationFeature.INDENT_OUTPUT);
    }

    /** Adds the modules that are on the class path. The mapper's own come last, and so take precedence. */
    private static ObjectMapper withServices(ObjectMapper mapper) {
        List<JacksonModule> modules = new ArrayList<>();
        ServiceLoader.load(RowJsonModule.class).forEach(service -> modules.add(service.module()));
        if (modules.isEmpty()) {
            return mapper;
        }
        MapperBuilder<?, ?> builder = mapper.rebuild();
        builder.withModules(modules::add);
        return builder.removeAllModules().addModules(modules).build();
    }

    /** Writes a row, or its deletion if the value is null. */
    public byte[] row(Object key, @Nullable Window window, @Nullable Object value, long timestamp, boolean stale) {
        ByteArrayOutputStream out = new ByteArrayOutputStream(128);
        append(out, "{\"key\":");
        out.writeBytes(writeOnOneLine(key));
        if (window != null) {
            append(out, ",\"window\":{\"start\":" + window.start() + ",\"end\":" + window.end() + "}");
        }
        if (value != null) {
            append(out, ",\"value\":");
            out.writeBytes(writeOnOneLine(value));
            append(out, ",\"timestamp\":" + timestamp);
        }
        append(out, stale ? ",\"stale\":true}" : "}");
        return out.toByteArray();
    }

    static void append(ByteArrayOutputStream out, String text) {
        out.writeBytes(text.getBytes(UTF_8));
    }

    private byte[] writeOnOneLine(Object value) {
        byte[] json = writer.writeValueAsBytes(value instanceof Bytes bytes ? bytes.get() : value);
        // A raw value can bring line breaks, which in JSON are only white space but would end an event.
        for (int i = 0; i < json.length; i++) {
            if (json[i] == '\n' || json[i] == '\r') {
                json[i] = ' ';
            }
        }
        return json;
    }
}
