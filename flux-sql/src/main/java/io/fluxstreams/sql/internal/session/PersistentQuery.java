package io.fluxstreams.sql.internal.session;

import io.fluxstreams.KStream;
import io.fluxstreams.Topology;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Failures;
import io.fluxstreams.sql.internal.plan.Index;
import io.fluxstreams.sql.internal.plan.QueryPlan;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.topology.StoredIndex;
import io.fluxstreams.sql.internal.topology.Translator;
import io.fluxstreams.sql.type.Row;
import java.util.List;
import java.util.function.Function;

/**
 * A query that runs for as long as the application does.
 *
 * @param sink what it writes. That is its one source if it only stores a SOURCE table
 * @param owner whether the sink was created with it, rather than inserted into
 * @param timestampAt where a failure of the sink's timestamp column is reported
 * @param indexes those of the table that it keeps
 * @param definition all that decides that table's values
 */
public record PersistentQuery(
        String id,
        Span text,
        QueryPlan plan,
        Source sink,
        boolean owner,
        Codecs codecs,
        Failures failures,
        Span timestampAt,
        List<Index> indexes,
        String definition) {

    PersistentQuery(
            String id,
            Span text,
            QueryPlan plan,
            Source sink,
            boolean owner,
            Codecs codecs,
            Failures failures,
            Span timestampAt) {
        this(id, text, plan, sink, owner, codecs, failures, timestampAt, List.of(), "");
    }

    PersistentQuery withIndexes(List<Index> others, String definedBy) {
        return new PersistentQuery(id, text, plan, sink, owner, codecs, failures, timestampAt, others, definedBy);
    }

    StoredIndex stored(Index index) {
        return new StoredIndex(index, sink, plan.root(), definition);
    }

    /** Whether it writes the sink's topic. */
    public boolean writes() {
        return !(plan.root() instanceof Step.Scan);
    }

    /** A topology of this query alone. Its sources must all have topics. */
    public Topology topology() {
        Topology.Builder builder = Topology.builder();
        addTo(builder, source -> {
            throw new IllegalStateException("The " + source + " has no topic.");
        });
        return builder.build();
    }

    boolean reads(String source) {
        return writes() && plan.sources().stream().anyMatch(read -> read.name().equals(source));
    }

    void addTo(Topology.Builder builder, Function<Source, KStream<Object, Row>> supplied) {
        Translator translator = new Translator(builder, codecs, supplied)
                .whenStored(table -> indexes.forEach(index -> stored(index).addTo(table)));
        if (plan.root() instanceof Step.Scan scan) {
            translator.store(scan);
        } else {
            translator.write(plan, sink, failures, timestampAt);
        }
    }
}
