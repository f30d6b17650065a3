package io.fluxstreams.internal.view;

import io.fluxstreams.internal.format.RowJsonModule;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.state.Entry;
import io.fluxstreams.window.Window;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceLoader;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Writes the rows of one local store as lines of JSON: through the table's serdes if it is known, or else in hex. */
public final class StoredRowPrinter {
    private final JsonMapper mapper;
    private final @Nullable RowCodec codec;

    /** @param table null if the store is no table, or the topology is not at hand */
    public StoredRowPrinter(String applicationId, @Nullable ViewSpec table) {
        JsonMapper.Builder builder = JsonMapper.builder();
        ServiceLoader.load(RowJsonModule.class).forEach(service -> builder.addModule(service.module()));
        mapper = builder.build();
        codec = table == null ? null : new RowCodec(table, table.table().changelog(applicationId));
    }

    /** Null for a row that the table does not show, since its aggregation has no result. */
    public @Nullable String line(int partition, Entry stored) {
        SerializedRow row = new SerializedRow(
                stored.key(),
                RowLayout.value(stored.value()),
                RowLayout.timestamp(stored.value()),
                SerializedRow.NO_OFFSET);
        if (codec == null) {
            return inHex(partition, row, null);
        }
        try {
            Object value = codec.value(row);
            if (value == null) {
                return null;
            }
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("partition", partition);
            fields.put("key", codec.key(row));
            Window window = codec.window(row);
            if (window != null) {
                fields.put(
                        "window",
                        mapper.createObjectNode().put("start", window.start()).put("end", window.end()));
            }
            fields.put("value", value);
            fields.put("timestamp", row.timestamp());
            fields.replaceAll((name, field) -> field instanceof Bytes bytes ? bytes.get() : field);
            return mapper.writeValueAsString(fields);
        } catch (RuntimeException e) {
            // A row that cannot be read is often the very one that is being looked for.
            return inHex(partition, row, Objects.requireNonNullElse(e.getCause(), e));
        }
    }

    private String inHex(int partition, SerializedRow row, @Nullable Throwable error) {
        ObjectNode line = mapper.createObjectNode()
                .put("partition", partition)
                .put("keyHex", HexFormat.of().formatHex(row.key()))
                .put("valueHex", HexFormat.of().formatHex(Objects.requireNonNull(row.value())))
                .put("timestamp", row.timestamp());
        return (error == null ? line : line.put("error", error.toString())).toString();
    }
}
