package io.fluxstreams.parity;

import static io.fluxstreams.parity.Parity.OUT;
import static io.fluxstreams.parity.Parity.topic;

import org.junit.jupiter.api.Test;

class StreamParityTest {
    @Test
    void countByKey() {
        Parity.of(ours -> ours.stream(topic("a"))
                        .groupByKey()
                        .count("c")
                        .toStream()
                        .mapValues((k, v) -> "" + v)
                        .to(OUT))
                .matchesKafka(
                        theirs -> theirs.stream("a")
                                .groupByKey()
                                .count()
                                .toStream()
                                .mapValues(v -> "" + v)
                                .to("out"),
                        Inputs.on("a"));
    }
}
