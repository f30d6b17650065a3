package io.fluxstreams.samples.orders;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.samples.orders.OrderTopology.Sale;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** What became of one order. Its key is the order's partition and offset, which its sender has from the receipt. */
record Outcome(long cents, @Nullable String failure) {
    static StreamRecord<String, Outcome> ofSale(StreamRecord<String, Sale> sale) {
        Origin order = requireNonNull(sale.origin());
        return sale.with(
                order.partition() + "-" + order.offset(),
                new Outcome(requireNonNull(sale.value()).cents(), null));
    }

    static StreamRecord<String, Outcome> ofDeadLetter(StreamRecord<String, String> letter) {
        return letter.with(
                header(letter, "flux.error.source.partition") + "-" + header(letter, "flux.error.source.offset"),
                new Outcome(0, header(letter, "flux.error.message")));
    }

    private static String header(StreamRecord<?, ?> record, String name) {
        Header header = record.headers().lastHeader(name);
        return header == null ? "unknown" : new String(header.value(), UTF_8);
    }
}
