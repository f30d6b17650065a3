package io.fluxstreams.internal.topics;

import static io.fluxstreams.internal.topics.RunningApplication.topic;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Blueprints;
import io.fluxstreams.KStream;
import io.fluxstreams.Topology;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A topology is written as its operators, with a slash for the repartition. What follows a plus is a branch. */
class OperatorMovesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            filter / x                   | filter / filter x              | a filter
            filter / filter x            | / filter x                     | a filter
            filter / x                   | filter filter / filter x       | a filter
            filter filter / filter x     | filter / filter x              | a filter
            map / flat x                 | flat / map x                   | a map
            map / x                      | rekey / flat x                 | a map
            filter peek / filter x       | peek filter / filter x         | a filter
            filter / +filter,y x         | / filter x                     | a filter
            filter / +filter,y x         | filter / +y filter x           | a filter
            map / +map,y x               | / +map,z x                     | a map
            +call / x                    | +call / +call x                | a call
            +call / x                    | / +stage,call x                | a call
            """)
    void aMoveIsSeenAmongOtherChanges(String one, String other, String moved) {
        assertThat(moves(one, other)).anyMatch(move -> move.contains(moved));
        assertThat(moves(other, one)).anyMatch(move -> move.contains(moved));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            filter peek / filter peek x  | filter peek / filter peek x
            filter peek / filter peek x  | filter peek / +filter,peek,y filter peek x
            filter peek / filter peek x  | filter peek / filter peek +y x
            filter peek / filter peek x  | filter +filter,peek,y peek / filter peek x
            +call / +call x              | +call +stage,call / +call +stage2,call x
            filter +call / window        | filter +call / late
            filter / filter x            | filter / filter y
            filter / +filter,x +map,y    | filter / +map,y +filter,x
            rekey / x                    | rekey / map x
            map / map x                  | filter map / map x
            """)
    void whatCannotHideAMoveNeedsNoDrain(String one, String other) {
        assertThat(moves(one, other)).isEmpty();
        assertThat(moves(other, one)).isEmpty();
    }

    private static List<String> moves(String earlier, String now) {
        String recorded = contents(earlier).text();
        assertThat(recorded).matches(RepartitionContents.PATTERN);
        return contents(now)
                .sides()
                .movesSince(RepartitionContents.parse(List.of(recorded.split(" ", -1)))
                        .sides());
    }

    private static RepartitionContents contents(String operators) {
        Topology.Builder builder = Topology.builder();
        apply(builder.stream(topic("in")), operators.split(" ", -1));
        return Blueprints.of(builder.build()).plan("app", Map.of("in", 1)).stages().stream()
                .flatMap(stage -> stage.inputs().stream())
                .filter(input -> input.topic().equals("app-moved-repartition"))
                .map(RepartitionContents::of)
                .findFirst()
                .orElseThrow();
    }

    private static void apply(KStream<String, String> start, String... operators) {
        KStream<String, String> stream = start;
        for (String operator : operators) {
            switch (operator) {
                case "/" -> stream = stream.repartition("moved");
                case "stage", "stage2" -> stream = stream.repartition(operator);
                case "filter" -> stream = stream.filter((key, value) -> true);
                case "peek" -> stream = stream.peek((key, value) -> {});
                case "map" -> stream = stream.mapValues((key, value) -> value).withValueSerde(Serdes.String());
                case "flat" ->
                    stream =
                            stream.flatMapValues((key, value) -> List.of(value)).withValueSerde(Serdes.String());
                case "rekey" -> stream = stream.selectKey((key, value) -> value, Serdes.String());
                case "call" -> stream.foreach((key, value) -> {});
                case "x", "y", "z" -> stream.groupByKey().count(operator);
                case "window", "late" -> {
                    var windows = stream.groupByKey().windowedBy(Windows.tumbling(Duration.ofMinutes(1)));
                    (operator.equals("late") ? windows.onLate(late -> apply(late, "filter", "call")) : windows)
                            .count("windows");
                }
                default -> apply(stream, operator.substring(1).split(",", -1));
            }
        }
    }
}
