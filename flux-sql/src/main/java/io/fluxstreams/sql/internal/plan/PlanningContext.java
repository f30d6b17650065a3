package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Catalog;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.syntax.Span;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What all the SELECTs of one statement share while it is planned. */
final class PlanningContext {
    /** Views that read views could otherwise double in size with each statement. */
    private static final int MOST_READS = 256;

    final Catalog catalog;
    final Context context;

    /** Gives a source's partition count, if that is known. */
    final Function<Source, @Nullable Integer> partitions;

    /** The streams and tables that are read, leftmost first. */
    final Set<Source> sources = new LinkedHashSet<>();

    final Set<String> views = new HashSet<>();
    final Set<String> warnings = new LinkedHashSet<>();
    boolean beyondKsql;
    private int reads;

    PlanningContext(Catalog catalog, Context context, Function<Source, @Nullable Integer> partitions) {
        this.catalog = catalog;
        this.context = context;
        this.partitions = partitions;
    }

    void countRead(Span at) {
        if (++reads > MOST_READS) {
            throw at.error("A statement can read at most " + MOST_READS
                    + " sources and subqueries, with those of its views." + " Store a part of it with CREATE ... AS.");
        }
    }
}
