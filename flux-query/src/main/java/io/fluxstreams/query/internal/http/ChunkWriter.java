package io.fluxstreams.query.internal.http;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.http.DefaultHttpContent;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.netty.channel.AbortedException;

/**
 * Writes the chunks of one server's event streams, and bounds the memory that stalled clients hold.
 *
 * <p>Subscribers share a chunk, but Netty copies it for each and keeps the copy until the socket accepts it, which is
 * at once for a client that reads. So chunks are written whole while few copies are pending, and in small slices
 * otherwise.
 */
public final class ChunkWriter {
    private static final long MAX_COPIED_BYTES = 16 << 20;
    private static final int SLICE_BYTES = 2 << 10;

    /** By default the kernel buffers megabytes for a slow client, and buffered changes can no longer be conflated. */
    private static final int SEND_BUFFER_BYTES = 128 << 10;

    private final AtomicLong copiedBytes = new AtomicLong();

    /** Each result completes when the socket has taken the chunk. */
    public Function<byte[], Mono<Void>> writingTo(Channel channel) {
        // An HTTP/2 stream has no such option, and its flow control does the same.
        channel.config().setOption(ChannelOption.SO_SNDBUF, SEND_BUFFER_BYTES);
        return chunk -> Mono.create(done -> writeSoon(channel, chunk, 0, done));
    }

    private void writeSoon(Channel channel, byte[] chunk, int from, MonoSink<Void> done) {
        channel.eventLoop().execute(() -> write(channel, chunk, from, done));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The listener hears the outcome.
    private void write(Channel channel, byte[] chunk, int from, MonoSink<Void> done) {
        int left = chunk.length - from;
        int length = copiedBytes.get() + left <= MAX_COPIED_BYTES ? left : Math.min(left, SLICE_BYTES);
        copiedBytes.addAndGet(length);
        // A bare buffer would be treated as a whole body, and be dropped silently once the headers have been sent.
        channel.writeAndFlush(new DefaultHttpContent(Unpooled.wrappedBuffer(chunk, from, length)))
                .addListener(written -> {
                    copiedBytes.addAndGet(-length);
                    if (!written.isSuccess()) {
                        done.error(new AbortedException(written.cause()));
                    } else if (length < left) {
                        writeSoon(channel, chunk, from + length, done);
                    } else {
                        done.success();
                    }
                });
    }
}
