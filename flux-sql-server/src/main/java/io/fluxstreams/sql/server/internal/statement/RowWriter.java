package io.fluxstreams.sql.server.internal.statement;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Writes the rows of INSERT, DELETE and {@code /inserts-stream} to one stream or table. Its methods can block. */
public final class RowWriter {
    private final Brokers brokers;
    private final Source target;
    private final Topic<Object, Row> topic;
    private final StructType columns;
    private final Serde<Row> json;

    RowWriter(Brokers brokers, Source target, Codecs codecs) {
        this.brokers = brokers;
        this.target = target;
        this.topic = codecs.topic(target);
        this.columns = new StructType(target.readable().stream()
                .filter(column -> column.role() == Column.Role.ROWTIME || !column.isMetadata())
                .map(Column::field)
                .toList());
        this.json = codecs.formats().serde("JSON", FormatSpec.ofValue(topic.name(), columns));
        if (brokers.describe(List.of(topic.name())).isEmpty()) {
            throw new Refusal(
                    Refusal.BAD_STATEMENT, "The topic " + topic.name() + " of the " + target + " has been deleted.");
        }
    }

    /** Writes a row that is a JSON object. The result completes when the brokers have it. */
    public CompletableFuture<Long> write(byte[] object) {
        Row row = parse(object);
        Row key = pick(target.keyType(), row);
        Long time = (Long) row.get("ROWTIME");
        if (target.isTable() && key.values().contains(null)) {
            throw new Refusal(
                    Refusal.BAD_REQUEST, "A row of the " + target + " needs a value for its whole primary key.");
        } else if (time != null && time < 0) {
            throw new Refusal(Refusal.BAD_REQUEST, "ROWTIME cannot be negative.");
        }
        return encode(
                        key.values().stream().anyMatch(Objects::nonNull) ? key : null,
                        pick(target.valueType(), row),
                        time)
                .get();
    }

    /** Encodes a row now, and gives what sends it. */
    Supplier<CompletableFuture<Long>> encode(@Nullable Row key, @Nullable Row value, @Nullable Long time) {
        Headers headers = new RecordHeaders();
        try {
            byte[] keyBytes = key == null ? null : topic.keySerde().serializer().serialize(topic.name(), headers, key);
            byte[] valueBytes =
                    value == null ? null : topic.valueSerde().serializer().serialize(topic.name(), headers, value);
            return () -> brokers.send(topic.name(), time, keyBytes, valueBytes, headers)
                    .exceptionally(RowWriter::inDoubt);
        } catch (SerializationException e) {
            throw new Refusal(Refusal.BAD_REQUEST, "The row cannot be written: " + e.getMessage(), e);
        }
    }

    /** A write that timed out must not look like one that is safe to repeat. */
    private static Long inDoubt(Throwable failure) {
        Refusal refusal = Refusal.of(failure);
        throw refusal.code() != Refusal.UNAVAILABLE
                ? refusal
                : new Refusal(Refusal.FAILED, refusal.getMessage() + " The row may have been written.", refusal);
    }

    private Row parse(byte[] object) {
        try {
            JsonNode tree = Entity.JSON.readTree(object);
            if (!tree.isObject()) {
                throw new Refusal(Refusal.BAD_REQUEST, "A row is a JSON object, with a property for each column.");
            }
            for (String name : tree.propertyNames()) {
                if (columns.indexOf(name) < 0 && columns.indexOf(name.toUpperCase(Locale.ROOT)) < 0) {
                    throw new Refusal(
                            Refusal.BAD_REQUEST,
                            "There is no column " + Problem.quote(name) + " in the " + target + ".");
                }
            }
            return json.deserializer().deserialize(topic.name(), object);
        } catch (JacksonException e) {
            throw new Refusal(Refusal.BAD_REQUEST, "The row is not valid JSON: " + e.getOriginalMessage(), e);
        } catch (SerializationException e) {
            throw new Refusal(Refusal.BAD_REQUEST, String.valueOf(e.getMessage()), e);
        }
    }

    private static Row pick(StructType type, Row row) {
        return Row.of(
                type, type.fields().stream().map(field -> row.get(field.name())).toArray());
    }
}
