package io.fluxstreams.sql.server.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.channel.Channel;
import io.netty.handler.codec.http2.Http2StreamChannel;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;

/**
 * Writes a flux to a response as fast as the client reads it. The status is sent with the first item, so a failure before
 * that is still an ordinary error. A client that takes nothing for too long is cut off.
 *
 * <p>Items are encoded on the thread that emits them, and written on the channel's, as many at once as have gathered.
 */
final class StreamedAnswer<T> extends BaseSubscriber<T> {
    /** Gives JSON values. Null stands for none. One thread at a time calls it. */
    interface Encoder<T> {
        @Nullable
        String first();

        @Nullable
        String item(T item);

        /** The bytes of an item that has any number of values and is framed already, to follow the first value. */
        default byte @Nullable [] framed(T item) {
            return null;
        }

        @Nullable
        String last(@Nullable Throwable failure);
    }

    private static final int CHUNK_BYTES = 32 << 10;
    private static final int MOST_REQUESTED = 256;
    private static final long HEARTBEAT_MILLIS = 10_000;

    private final HttpExchange exchange;
    private final Framing framing;
    private final Encoder<T> encoder;
    private final Duration patience;
    private final MonoSink<Void> done;
    private final Channel channel;
    private final Function<byte[], Mono<Void>> writer;

    /** Some clients of HTTP/2 parse each frame as one value. */
    private final boolean singly;

    // Guarded by this.
    private final Deque<byte[]> pending = new ArrayDeque<>();
    private boolean begun;
    private boolean hasValue;
    private boolean ended;
    private boolean writing;
    private boolean batched;
    private int requested = 1;
    private int largest = CHUNK_BYTES / 8;

    // Of the channel's thread.
    private boolean headersSent;
    private long progressAt = System.nanoTime();

    private StreamedAnswer(
            HttpExchange exchange, Framing framing, Encoder<T> encoder, Duration patience, MonoSink<Void> done) {
        this.exchange = exchange;
        this.framing = framing;
        this.encoder = encoder;
        this.patience = patience;
        this.done = done;
        this.channel = exchange.channel();
        this.writer = exchange.writer();
        this.singly = framing == Framing.DELIMITED && channel instanceof Http2StreamChannel;
    }

    static <T> Mono<Void> write(
            HttpExchange exchange, Flux<T> items, Framing framing, Encoder<T> encoder, Duration patience) {
        return Mono.create(done -> {
            StreamedAnswer<T> answer = new StreamedAnswer<>(exchange, framing, encoder, patience, done);
            long period = Math.min(HEARTBEAT_MILLIS, patience.toMillis() / 2 + 1);
            Future<?> ticks = answer.channel
                    .eventLoop()
                    .scheduleWithFixedDelay(answer::tick, period, period, TimeUnit.MILLISECONDS);
            done.onDispose(() -> {
                ticks.cancel(false);
                answer.dispose();
            });
            items.subscribe(answer);
        });
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
        request(1);
    }

    @Override
    protected void hookOnNext(T item) {
        byte[] framed = encoder.framed(item);
        String value = framed == null ? encoder.item(item) : null;
        synchronized (this) {
            // A failure can overtake an item that is being encoded.
            if (ended) {
                return;
            }
            requested--;
            batched = framed != null;
            begin();
            if (framed == null) {
                add(value);
            } else if (singly) {
                new String(framed, UTF_8).lines().forEach(this::add);
            } else if (framed.length > 0) {
                pending.add(framed);
            }
            flushSoon();
        }
    }

    @Override
    protected void hookOnComplete() {
        end(null);
    }

    @Override
    protected void hookOnError(Throwable failure) {
        end(failure);
    }

    private void end(@Nullable Throwable failure) {
        synchronized (this) {
            ended = true;
            if (begun || failure == null) {
                begin();
                add(encoder.last(failure));
                if (framing.array) {
                    pending.add((hasValue ? "]\n" : "[]\n").getBytes(UTF_8));
                }
                flushSoon();
                return;
            }
        }
        done.error(failure);
    }

    private void begin() {
        if (!begun) {
            begun = true;
            add(encoder.first());
        }
    }

    private void add(@Nullable String value) {
        if (value != null) {
            pending.add((framing.array && !hasValue ? "[" + value : framing.frame(value)).getBytes(UTF_8));
            hasValue = true;
            largest = Math.max(value.length(), largest - largest / 8);
        }
    }

    private void flushSoon() {
        if (!writing) {
            writing = true;
            channel.eventLoop().execute(this::flush);
        }
    }

    private void flush() {
        progressAt = System.nanoTime();
        if (!headersSent) {
            headersSent = true;
            exchange.beginStream(framing.contentType)
                    .subscribe(null, done::error, () -> channel.eventLoop().execute(this::flush));
            return;
        }
        byte[] chunk;
        int more = 0;
        boolean finished;
        synchronized (this) {
            chunk = takeChunk();
            writing = chunk != null;
            finished = ended;
            if (!writing) {
                int wanted = batched ? 1 : Math.min(MOST_REQUESTED, CHUNK_BYTES / Math.max(1, largest));
                more = Math.max(0, Math.max(1, wanted) - requested);
                requested += more;
            }
        }
        if (chunk != null) {
            writer.apply(chunk).subscribe(null, done::error, this::flush);
        } else if (finished) {
            done.success();
        } else if (more > 0) {
            request(more);
        }
    }

    /** Joins what is pending, as far as it fits. What is large or alone is not copied, since answers may share it. */
    private byte @Nullable [] takeChunk() {
        byte[] first = pending.poll();
        if (first == null || singly || !fitsAfter(first.length)) {
            return first;
        }
        ByteArrayOutputStream chunk = new ByteArrayOutputStream();
        chunk.writeBytes(first);
        while (fitsAfter(chunk.size())) {
            chunk.writeBytes(pending.remove());
        }
        return chunk.toByteArray();
    }

    private boolean fitsAfter(int bytes) {
        return !pending.isEmpty() && bytes + pending.element().length <= CHUNK_BYTES;
    }

    private void tick() {
        long quiet = System.nanoTime() - progressAt;
        boolean stalled;
        synchronized (this) {
            stalled = writing && headersSent && quiet > patience.toNanos();
            if (!writing && begun && !ended) {
                progressAt = System.nanoTime();
                if (!framing.heartbeat.isEmpty()) {
                    pending.add(framing.heartbeat.getBytes(UTF_8));
                    flushSoon();
                }
            }
        }
        if (stalled) {
            dispose();
            exchange.abort();
        }
    }
}
