package io.fluxstreams.query.internal.http;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import org.jspecify.annotations.Nullable;
import reactor.netty.NettyPipeline;

/** Adds a problem document to the empty error response that reactor-netty sends when it cannot decode a request. */
public final class DecodeErrorHandler extends ChannelOutboundHandlerAdapter {
    public static final int MAX_HEADER_BYTES = 16 * 1024;

    private DecodeErrorHandler() {}

    /** Does nothing on an HTTP/2 connection, whose limits the protocol announces and enforces. */
    public static void addTo(ChannelPipeline pipeline) {
        if (pipeline.get(NettyPipeline.HttpTrafficHandler) != null && pipeline.get(DecodeErrorHandler.class) == null) {
            pipeline.addBefore(NettyPipeline.HttpTrafficHandler, null, new DecodeErrorHandler());
        }
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) throws Exception {
        super.write(
                context,
                message instanceof FullHttpResponse response ? withProblemDocument(response) : message,
                promise);
    }

    private static FullHttpResponse withProblemDocument(FullHttpResponse response) {
        Problem problem = problem(response.status().code());
        if (problem == null || response.headers().contains(HttpHeaderNames.CONTENT_TYPE)) {
            return response;
        }
        Response answer = problem.response();
        FullHttpResponse full = response.replace(Unpooled.wrappedBuffer(answer.body()));
        response.release();
        answer.headers().forEach(full.headers()::set);
        full.headers().setInt(HttpHeaderNames.CONTENT_LENGTH, answer.body().length);
        return full;
    }

    private static @Nullable Problem problem(int status) {
        return switch (status) {
            case 400 ->
                Problem.badRequest("The request is not valid HTTP. In a URL, percent-encode spaces, quotes and braces,"
                        + " and write a percent sign as %25.");
            case 414 -> RequestTarget.tooLong();
            case 431 -> new Problem(431, "Headers may have " + MAX_HEADER_BYTES + " bytes in all.");
            default -> null;
        };
    }
}
