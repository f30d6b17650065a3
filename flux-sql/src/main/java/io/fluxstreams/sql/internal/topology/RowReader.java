package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.KStream;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** Takes the columns that a query uses out of a source's records. */
final class RowReader {
    private final Column[] columns;
    private final int[] positions;
    private final StructType type;

    RowReader(Step.Scan scan) {
        this(scan.source(), scan.columns());
    }

    RowReader(Source source, List<Column> wanted) {
        StructType keys = source.keyType();
        StructType values = source.valueType();
        this.columns = wanted.toArray(Column[]::new);
        this.positions = wanted.stream()
                .mapToInt(column -> (column.role() == Column.Role.KEY ? keys : values).indexOf(column.name()))
                .toArray();
        this.type = Step.rowOf(wanted.stream().map(Column::type).toList());
    }

    KStream<Object, Row> read(KStream<Object, Row> records) {
        return needsRecord()
                ? records.asRecords().mapValues((key, record) -> read(record))
                : records.mapValues(this::read);
    }

    /** Whether a key and a value are not enough. */
    boolean needsRecord() {
        return Stream.of(columns).anyMatch(Column::isMetadata);
    }

    @Nullable
    Row read(@Nullable Object key, @Nullable Row value) {
        return value == null ? null : read(key, value, null);
    }

    @Nullable
    Row read(StreamRecord<?, Row> record) {
        return record.value() == null ? null : read(record.key(), record.value(), record);
    }

    /** A row with nothing but the key's columns. */
    Row readKey(@Nullable Object key) {
        return read(key, null, null);
    }

    private Row read(@Nullable Object key, @Nullable Row value, @Nullable StreamRecord<?, ?> record) {
        Row keyRow = Codecs.keyRow(key);
        Window window = key instanceof Windowed<?> windowed ? windowed.window() : null;
        @Nullable Object[] values = new Object[columns.length];
        for (int i = 0; i < values.length; i++) {
            values[i] = switch (columns[i].role()) {
                case VALUE -> value == null ? null : value.get(positions[i]);
                case KEY -> keyRow == null ? null : keyRow.get(positions[i]);
                case WINDOWSTART -> window == null ? null : (Object) window.start();
                case WINDOWEND -> window == null ? null : (Object) window.end();
                default -> record == null ? null : metadata(columns[i], record);
            };
        }
        return Row.of(type, values);
    }

    private static @Nullable Object metadata(Column column, StreamRecord<?, ?> record) {
        Origin origin = record.origin();
        return switch (column.role()) {
            case ROWTIME -> (Object) record.timestamp();
            case ROWPARTITION -> origin == null ? null : (Object) origin.partition();
            case ROWOFFSET -> origin == null ? null : (Object) origin.offset();
            case HEADER -> {
                Header last = record.headers().lastHeader(column.header());
                yield last == null ? null : Bytes.wrap(last.value());
            }
            default ->
                Stream.of(record.headers().toArray())
                        .map(header ->
                                Row.of((StructType) Column.HEADERS.element(), header.key(), Bytes.wrap(header.value())))
                        .toList();
        };
    }
}
