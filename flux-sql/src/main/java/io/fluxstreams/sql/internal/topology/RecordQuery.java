package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.type.Row;
import java.util.List;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** A query that takes each record of one stream by itself, and so can run on a plain reader, with no application. */
public final class RecordQuery {
    private final Step root;
    private final Step.Scan scan;
    private final RowReader reader;

    private RecordQuery(Step root, Step.Scan scan) {
        this.root = root;
        this.scan = scan;
        this.reader = new RowReader(scan);
    }

    /** The query of a plan, or null if that does more than filter, project and explode a stream. */
    public static @Nullable RecordQuery of(Step root) {
        Step step = root;
        while (step instanceof Step.Project || step instanceof Step.Filter || step instanceof Step.Explode) {
            step = ((Step.Unary) step).input();
        }
        return step instanceof Step.Scan scan && !scan.isTable() ? new RecordQuery(root, scan) : null;
    }

    /** The topic to read, with serdes for the columns that the query uses. */
    public Topic<Object, Row> topic(Codecs codecs) {
        return codecs.topic(scan.source(), scan.columns());
    }

    /** The rows that a record gives. */
    public Stream<Row> rows(StreamRecord<Object, Row> record) {
        return rows(root, record);
    }

    private Stream<Row> rows(Step step, StreamRecord<Object, Row> record) {
        if (!(step instanceof Step.Unary unary)) {
            return Stream.ofNullable(reader.read(record));
        }
        Stream<Row> input = rows(unary.input(), record);
        if (step instanceof Step.Filter filter) {
            return input.filter(row -> filter.condition().holds(Frame.ofRecord(row, record.origin())));
        } else if (step instanceof Step.Explode explode) {
            return input.flatMap(row -> StreamSupport.stream(
                    StreamSteps.explode(explode.lists(), record.withValue(row), explode.row())
                            .spliterator(),
                    false));
        }
        List<Compiled> columns = ((Step.Project) step).columns();
        return input.map(row ->
                Row.of(step.row(), Compiled.evaluateAll(columns, Frame.ofRecord(row, record.origin()))));
    }
}
