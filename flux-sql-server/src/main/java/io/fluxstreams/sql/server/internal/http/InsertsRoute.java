package io.fluxstreams.sql.server.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import io.fluxstreams.sql.server.internal.config.Users;
import io.fluxstreams.sql.server.internal.statement.RowWriter;
import io.fluxstreams.sql.server.internal.statement.StatementService;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** {@code /inserts-stream}: a line that names the target, and a line for each row. The first bad row ends it. */
final class InsertsRoute {
    private static final int LONGEST_LINE = 1 << 20;
    private static final int PARTS_IN_FLIGHT = 8;

    /** What became of a row, or of the line that names the target. */
    private record Result(boolean row, @Nullable Throwable failure) {}

    private final StatementService statements;
    private final Scheduler blocking;

    InsertsRoute(StatementService statements, Scheduler blocking) {
        this.statements = statements;
        this.blocking = blocking;
    }

    Mono<Void> answer(HttpExchange exchange, Users.User user) {
        user.requireWrite();
        Framing framing = Framing.accepted(exchange.header("Accept")).array ? Framing.ARRAY : Framing.DELIMITED;
        Duration patience = exchange.config().duration(ServerLimit.STALL_MILLIS);
        Upload upload = new Upload(user);
        Flux<Result> written = exchange.request()
                .receive()
                .asByteArray()
                .timeout(
                        Mono.delay(patience),
                        part -> upload.writer == null ? Mono.delay(patience) : Mono.never(),
                        Mono.error(
                                () -> new Refusal(Refusal.TOO_SLOW, "The line that names the target did not arrive.")))
                .concatWithValues(new byte[] {'\n'})
                .concatMap(part -> Mono.fromCallable(() -> upload.take(part)).subscribeOn(blocking), 1)
                .takeUntil(unused -> upload.failed)
                .concatMapIterable(sent -> sent, PARTS_IN_FLIGHT)
                .concatMap(sent -> Mono.fromFuture(sent, true), 0)
                .switchIfEmpty(Mono.error(() ->
                        new Refusal(Refusal.BAD_REQUEST, "The first line must be like {\"target\":\"ORDERS\"}.")));
        return exchange.stream(written, framing, new Acknowledgements(exchange.config()));
    }

    /** Cuts a body into lines and sends them. Every row that was sent gets a result, also after one has failed. */
    private final class Upload {
        private final Users.User user;
        private final ByteArrayOutputStream line = new ByteArrayOutputStream();
        private volatile @Nullable RowWriter writer;
        private volatile boolean failed;

        Upload(Users.User user) {
            this.user = user;
        }

        List<CompletableFuture<Result>> take(byte[] part) {
            List<CompletableFuture<Result>> sent = new ArrayList<>();
            try {
                for (int from = 0, at = 0; at <= part.length && !failed; at++) {
                    if (at == part.length || part[at] == '\n') {
                        line.write(part, from, at - from);
                        from = at + 1;
                        if (line.size() > LONGEST_LINE) {
                            throw new Refusal(Refusal.TOO_LARGE, "A line can have " + LONGEST_LINE + " bytes.");
                        } else if (at < part.length) {
                            endLine(sent);
                        }
                    }
                }
            } catch (RuntimeException e) {
                failed = true;
                sent.add(
                        writer == null
                                ? CompletableFuture.failedFuture(e)
                                : CompletableFuture.completedFuture(new Result(true, e)));
            }
            return sent;
        }

        private void endLine(List<CompletableFuture<Result>> sent) {
            byte[] json = line.toByteArray();
            line.reset();
            RowWriter target = writer;
            if (new String(json, UTF_8).isBlank()) {
                return;
            }
            if (target == null) {
                writer = statements.writerFor(WireJson.required(WireJson.object(json), "target"), user);
                sent.add(CompletableFuture.completedFuture(new Result(false, null)));
            } else {
                sent.add(target.write(json).handle((offset, failure) -> {
                    if (failure != null) {
                        failed = true;
                    }
                    return new Result(true, failure);
                }));
            }
        }
    }

    private static final class Acknowledgements implements StreamedAnswer.Encoder<Result> {
        private final ServerConfig config;
        private long sequence;

        Acknowledgements(ServerConfig config) {
            this.config = config;
        }

        @Override
        public @Nullable String first() {
            return null;
        }

        @Override
        public @Nullable String item(Result result) {
            String text = result.failure() != null
                    ? last(result.failure())
                    : result.row() ? "{\"status\":\"ok\",\"seq\":" + sequence + "}" : null;
            sequence += result.row() ? 1 : 0;
            return text;
        }

        @Override
        public @Nullable String last(@Nullable Throwable failure) {
            return failure == null
                    ? null
                    : WireJson.text(WireJson.error(failure, config)
                            .put("status", "error")
                            .put("seq", sequence));
        }
    }
}
