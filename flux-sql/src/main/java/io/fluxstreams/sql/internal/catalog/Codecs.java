package io.fluxstreams.sql.internal.catalog;

import io.fluxstreams.record.TimestampExtractor;
import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.function.FunctionRegistry;
import io.fluxstreams.sql.internal.serde.FormatRegistry;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Windowed;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Gives the serdes and topics of sources. A key is a {@code Row}, or in a windowed source a {@code Windowed<Row>}.
 *
 * @param settings for formats that need some, such as a registry's address
 */
public record Codecs(FormatRegistry formats, FunctionRegistry functions, Map<String, String> settings) {
    public Serde<Row> rowKeys(Source source) {
        Encoding encoding = source.keyEncoding();
        Serde<Row> keys = serde(encoding, FormatSpec.ofKey(topicName(source), source.keyType()));
        return encoding.nullKeys() ? NullKeys.around(keys, encoding.format(), source.keyType()) : keys;
    }

    @SuppressWarnings("unchecked")
    public Serde<Object> keys(Source source) {
        KeyWindow window = source.window();
        return (Serde<Object>) (Serde<?>) (window == null ? rowKeys(source) : window.serde(rowKeys(source)));
    }

    public Serde<Row> values(Source source) {
        return serde(source.valueEncoding(), FormatSpec.ofValue(topicName(source), source.valueType()));
    }

    /** The source's topic, with every column and Kafka's timestamps. */
    public Topic<Object, Row> topic(Source source) {
        return Topic.of(topicName(source), keys(source), values(source));
    }

    /** The source's topic as a query reads it: with its own timestamps, and perhaps null in columns that are not wanted. */
    public Topic<Object, Row> topic(Source source, List<Column> wanted) {
        TimestampColumn timestamp = source.timestamp();
        Set<String> names = wanted.stream().map(Column::name).collect(Collectors.toCollection(HashSet::new));
        if (timestamp != null) {
            names.add(timestamp.name());
        }
        FormatSpec spec = FormatSpec.ofValue(topicName(source), source.valueType());
        // A table stores these rows in the same format, where a lone column that is null would be a deletion.
        Serde<Row> values = serde(source.valueEncoding(), spec.columns().size() > 1 ? spec.withWanted(names) : spec);
        Topic<Object, Row> topic = Topic.of(topicName(source), keys(source), values);
        return timestamp == null ? topic : topic.withTimestamps(timestamps(source, timestamp));
    }

    /** Finds a record's time in a column. */
    public TimestampExtractor<Object, Row> timestamps(Source source, TimestampColumn column) {
        return new ColumnTimestamps(
                column,
                source.keyType().indexOf(column.name()),
                source.valueType().indexOf(column.name()),
                column.reader(functions));
    }

    /** The columns that a format can find for itself. */
    public List<Column> infer(Encoding encoding, String topic, Column.Role role) {
        FormatSpec spec = role == Column.Role.KEY
                ? FormatSpec.ofKey(topic, StructType.of())
                : FormatSpec.ofValue(topic, StructType.of());
        return Stream.ofNullable(formats.get(encoding.format()).inferColumns(complete(encoding, spec)))
                .flatMap(found -> found.fields().stream())
                .map(field -> Column.of(field.name(), field.type(), role))
                .toList();
    }

    /** Gives the formats of a source's keys and values, if it has such columns, to one of {@link Format}'s hooks. */
    public void forEachFormat(Source source, BiConsumer<Format, FormatSpec> hook) {
        for (FormatSpec spec : List.of(
                FormatSpec.ofKey(topicName(source), source.keyType()),
                FormatSpec.ofValue(topicName(source), source.valueType()))) {
            Encoding encoding = spec.isKey() ? source.keyEncoding() : source.valueEncoding();
            if (spec.columns().size() > 0) {
                hook.accept(formats.get(encoding.format()), complete(encoding, spec));
            }
        }
    }

    /** The columns of a key, without any window. */
    public static @Nullable Row keyRow(@Nullable Object key) {
        return (Row) (key instanceof Windowed<?> windowed ? windowed.key() : key);
    }

    Serde<Row> serde(Encoding encoding, FormatSpec spec) {
        return formats.serde(encoding.format(), complete(encoding, spec));
    }

    private FormatSpec complete(Encoding encoding, FormatSpec spec) {
        return spec.withOptions(encoding.options())
                .withWrapSingleValue(encoding.wrap())
                .withSettings(settings);
    }

    private static String topicName(Source source) {
        String topic = source.topic();
        return topic == null ? "dsl" : topic;
    }

    /** Equal for one column, because queries that read the same topic must agree on its time. */
    private record ColumnTimestamps(
            TimestampColumn column, int inKey, int inValue, ToLongFunction<@Nullable Object> reader)
            implements TimestampExtractor<Object, Row> {
        @Override
        public long extract(@Nullable Object key, @Nullable Row value, long kafkaTimestamp) {
            if (inKey >= 0) {
                Row row = keyRow(key);
                return reader.applyAsLong(row == null ? null : row.get(inKey));
            }
            return value == null ? kafkaTimestamp : reader.applyAsLong(value.get(inValue));
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof ColumnTimestamps that && column.equals(that.column);
        }

        @Override
        public int hashCode() {
            return column.hashCode();
        }
    }
}
