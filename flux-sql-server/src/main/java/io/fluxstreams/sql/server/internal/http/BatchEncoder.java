package io.fluxstreams.sql.server.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.internal.view.SharedEncoding;
import io.fluxstreams.sql.server.internal.query.QueryEvent;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.SynchronousSink;
import reactor.core.scheduler.Schedulers;

/**
 * Turns the batches of a push query on a table into bytes. Of equal queries, the first to get a batch evaluates and encodes
 * it, and the others send the same array. If expressions make a batch large, each query encodes it in parts for itself.
 */
final class BatchEncoder {
    private static final int PART_CHARS = 128 << 10;

    private final Object format;
    private final Framing framing;
    private final Function<QueryEvent, @Nullable String> toValue;

    BatchEncoder(Object query, Framing framing, Function<QueryEvent, @Nullable String> toValue) {
        this.format = List.of(framing, query);
        this.framing = framing;
        this.toValue = toValue;
    }

    /** Gives at least one part for each batch, which may be empty. */
    Flux<QueryEvent> encode(Flux<QueryEvent.Batch> batches) {
        return batches.concatMap(this::encode, 0);
    }

    private Flux<QueryEvent> encode(QueryEvent.Batch batch) {
        SharedEncoding shared = batch.content().source().encoding(format);
        byte[] known = shared.ifKnown();
        return known != null
                ? Flux.just(new QueryEvent.Encoded(known))
                : Flux.generate(new Parts(batch, shared)::emitNext).subscribeOn(Schedulers.boundedElastic());
    }

    /** How far one batch has been encoded. */
    private final class Parts {
        private final QueryEvent.Batch batch;
        private final SharedEncoding shared;
        private @Nullable Iterator<QueryEvent> events;
        private byte[] part = {};
        private boolean finished;
        private @Nullable RuntimeException failure;

        Parts(QueryEvent.Batch batch, SharedEncoding shared) {
            this.batch = batch;
            this.shared = shared;
        }

        void emitNext(SynchronousSink<QueryEvent> sink) {
            byte[] whole = null;
            if (events == null) {
                whole = shared.get(() -> advance() ? part : null);
            } else {
                advance();
            }
            // A failure before any row can still be the response's status.
            if (failure == null || part.length > 0) {
                sink.next(new QueryEvent.Encoded(whole == null ? part : whole));
            }
            if (failure != null) {
                sink.error(failure);
            } else if (whole != null || finished) {
                sink.complete();
            }
        }

        /** Encodes the next part, which ends before any row that fails. Returns whether the batch is done. */
        private boolean advance() {
            if (events == null) {
                events = batch.content().events().get().iterator();
            }
            StringBuilder text = new StringBuilder();
            try {
                while (text.length() < PART_CHARS && events.hasNext()) {
                    String value = toValue.apply(events.next());
                    if (value != null) {
                        text.append(framing.frame(value));
                    }
                }
                finished = text.length() < PART_CHARS;
            } catch (RuntimeException e) {
                failure = e;
            }
            part = text.toString().getBytes(UTF_8);
            return finished;
        }
    }
}
