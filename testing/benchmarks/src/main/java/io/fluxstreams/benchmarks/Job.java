package io.fluxstreams.benchmarks;

import io.fluxstreams.Topology;
import java.util.List;
import java.util.function.Consumer;

/**
 * An input, a topology over it, and the output that must come of it. A contender's JVM makes its own instance with the
 * constructor that has no parameters.
 */
interface Job {
    /** The names of one run's topics. */
    record Topics(String input, String table, String output) {}

    /** The same index always gives the same event. */
    Event event(long index);

    /** The content of the table topic, which every run reads whole and no rate counts. */
    default List<Event> table() {
        return List.of();
    }

    /** Whether only the last output for each key counts. If not, all do, and so does their order within a key. */
    boolean writesTable();

    /** Works out the output without Kafka: it is given a run's events in order. */
    Consumer<Event> model(Tally expected);

    Topology flux(Topics topics);
}
