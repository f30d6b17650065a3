package io.fluxstreams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.OffsetReset;
import io.fluxstreams.record.Topic;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class TopologyTest extends DriverFixture {
    @Test
    void describesItselfAsText() {
        builder.stream(IN)
                .groupBy((key, value) -> value, STRINGS)
                .reduce("all", String::concat)
                .to(OUT);
        builder.globalTable("rates", topic("rate-updates"));

        assertThat(builder.build().toString()).isEqualTo("""
                stage 0
                  n0 source reads in
                  n1 selectKey <- n0
                  n2 repartition all <- n1 writes all-repartition
                stage 1
                  r2 source reads all-repartition
                  n3 aggregate all <- r2 stores all
                  n4 sink <- n3 writes out
                global table rates reads rate-updates
                """);
    }

    @Test
    void describesItselfAsMermaidWithPatternsEscaped() {
        builder.stream(Topic.matching(Pattern.compile("a[\"]"), STRINGS, STRINGS))
                .toTable("t")
                .to(OUT);

        assertThat(builder.build().describe().toMermaid()).isEqualTo("""
                flowchart TD
                  subgraph stage0["stage 0"]
                    n0("source")
                    n2("table t")
                    n3("sink")
                  end
                  s0["a#91;#34;#93;"]
                  s1[("t")]
                  s2["out"]
                  s0 --> n0
                  n0 --> n2
                  n2 -.- s1
                  n2 --> n3
                  n3 --> s2
                """);
    }

    @Test
    void everyMistakeIsListedAtOnceByName() {
        KStream<String, String> stream = builder.stream(IN);
        builder.table("twice", IN.withOffsetReset(OffsetReset.LATEST));
        stream.toTable("Twice");
        stream.toTable("no spaces");
        stream.mapValues((key, value) -> 1).toTable("ints");
        stream.map((key, value) -> new KeyValue<>(1, value)).groupByKey().count("by-int");
        stream.repartition("none", 0);
        stream.to(Topic.matching(Pattern.compile("x.*"), STRINGS, STRINGS));

        assertMistakes(
                "Topic 'in' is read with different offset resets",
                "The name 'Twice' is used by two",
                "The name 'no spaces' is not legal",
                "toTable 'ints' needs a value serde",
                "'by-int' needs a key serde",
                "repartition 'none' needs 1 partition",
                "Cannot write to the pattern 'x.*'");
    }

    @Test
    void mistakesWithTables() {
        KTable<String, String> table = builder.table("t", Topic.matching(Pattern.compile("x.*"), STRINGS, STRINGS));
        table.groupBy((key, value) -> value, STRINGS)
                .aggregate("max", Aggregations.max(Comparator.naturalOrder(), STRINGS));
        table.filter((key, value) -> true).inMemory();
        table.expireAfter(Duration.ZERO, TimeDomain.WALL_CLOCK);

        assertMistakes(
                "'x.*' is a pattern",
                "'max' groups a table, so its aggregation must subtract",
                "inMemory needs a stored table",
                "table 't' needs a period of a millisecond");
    }

    @Test
    void mistakesInWiring() {
        builder.wiring()
                .source("source", IN)
                .processor("orphan", List.of(), TopologyTest::pass)
                .processor("early", List.of("late"), TopologyTest::pass)
                .sink("source", List.of("early"), OUT)
                .sink("end", List.of("early"), OUT)
                .sink("beyond", List.of("end"), OUT);

        assertMistakes(
                "'orphan' has no parent",
                "the parent 'late', which is not wired",
                "'source' is wired twice",
                "'end', which is a sink");
    }

    @Test
    void twoClocksCannotShareAName() {
        builder.stream(IN).process("p", TopologyTest::pass).process("p", TopologyTest::pass);

        assertMistakes("process 'p' and process 'p' would keep their time under one name");
    }

    @Test
    void aBranchAfterTheDefaultAndTwoRepartitionsOfOneName() {
        Branches<String, String> branches = builder.stream(IN).branch();
        branches.otherwise().repartition("r");
        branches.when((key, value) -> true).repartition("r");

        assertMistakes("a branch after otherwise()", "Two repartitions are named 'r'");
    }

    @Test
    void anEmptyTopology() {
        assertMistakes("reads no topic");
    }

    @Test
    void aBuiltTopologyCannotChangeAndBuildersDoNotMix() {
        KStream<String, String> stream = builder.stream(IN);
        assertThatThrownBy(() -> stream.merge(Topology.builder().stream(IN))).hasMessageContaining("another builder");
        Topology.Builder other = Topology.builder();
        KStream<String, String> built = other.stream(IN);
        other.build();

        assertThatThrownBy(() -> built.to(OUT)).hasMessageContaining("is built");
    }

    @Test
    void eachStoreIsOnDiskUnlessToldOtherwise() {
        KStream<String, String> stream = builder.stream(IN);
        stream.toTable("disk");
        stream.toTable("heap").inMemory();
        stream.process(
                "p", TopologyTest::pass, Store.inMemory("own", STRINGS, STRINGS).queryable());

        assertThat(builder.build().graph.tables())
                .extracting(table -> table.name() + " " + table.store().inMemory())
                .containsExactly("disk false", "heap true", "own true");
    }

    private static Processor<String, String, String, String> pass() {
        return (record, context) -> context.forward(record);
    }

    private void assertMistakes(String... parts) {
        assertThatThrownBy(builder::build)
                .isInstanceOf(FluxStreamsException.class)
                .hasMessageContainingAll(parts);
    }
}
