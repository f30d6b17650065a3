package io.fluxstreams.sql.server.internal.shell;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Feeds one query's answer to a view until it ends or the user ends it. A push query on a table resumes after a lost
 * connection, since a change that comes twice does no harm there. Any other query fails, rather than miss or repeat rows.
 */
final class FollowedQuery {
    /** The server sends a heartbeat every ten seconds. */
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(60);

    private static final Duration RESUME_TIME = Duration.ofSeconds(60);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(500);
    private static final Duration REFRESH = Duration.ofMillis(AnswerLines.POLL_MILLIS);

    private final SqlClient client;
    private final ScriptStatement statement;
    private final ShellSession session;
    private final Function<QueryHeader, ResultView> views;
    private final BooleanSupplier cancelled;
    private @Nullable ResultView view;
    private boolean push;
    private boolean repeatable;
    private boolean resumable;
    private @Nullable String token;
    private @Nullable Long lostAt;

    FollowedQuery(
            SqlClient client,
            ScriptStatement statement,
            ShellSession session,
            Function<QueryHeader, ResultView> views,
            BooleanSupplier cancelled) {
        this.client = client;
        this.statement = statement;
        this.session = session;
        this.views = views;
        this.cancelled = cancelled;
    }

    void run() {
        try {
            while (!attempt()) {
                LockSupport.parkNanos(RETRY_PAUSE.toNanos());
            }
        } finally {
            if (view != null) {
                view.end();
            }
        }
    }

    /** Whether the query is over. */
    private boolean attempt() {
        Map<String, String> resume = new HashMap<>();
        if (token != null) {
            resume.put("flux.resume.token", token);
        }
        try (AnswerLines answer = client.query(session.query(statement.text(), resume))) {
            follow(answer);
            return true;
        } catch (JacksonException e) {
            throw client.foreign(200);
        } catch (ShellFailure failure) {
            if (view == null || !resumable || !failure.isTransient()) {
                throw failure;
            } else if (lostAt == null) {
                lostAt = System.nanoTime();
                view.trouble("The server is away. Reconnecting...");
            } else if (System.nanoTime() - lostAt > RESUME_TIME.toNanos()) {
                throw failure;
            }
            return false;
        }
    }

    private void follow(AnswerLines answer) {
        ResultView shown = begin(answer);
        long refreshed = System.nanoTime();
        while (true) {
            AnswerEvent event = AnswerEvent.parse(next(answer, LONGEST_SILENCE));
            JsonNode signal = event.signal();
            if (signal.isMissingNode()) {
                shown.accept(event.key(), event.row());
            } else if (signal.has("reset")) {
                // An earlier token would resume without the rows that are now forgotten.
                token = null;
                shown.reset();
            } else if (signal.has("token")) {
                token = signal.path("token").asString();
                resumable = repeatable;
            } else if (signal.has("error")) {
                throw client.refusal(500, signal.path("error"));
            } else if (signal.has("end")) {
                if (push && !signal.path("end").asString().equals("Limit Reached")) {
                    throw new ShellFailure(ShellFailure.MISTAKE, "The query was terminated on the server.");
                }
                return;
            }
            if (System.nanoTime() - refreshed > REFRESH.toNanos()) {
                shown.refresh();
                refreshed = System.nanoTime();
            }
        }
    }

    private ResultView begin(AnswerLines answer) {
        String first = next(answer, view == null ? SqlClient.STATEMENT_TIME : LONGEST_SILENCE);
        if (answer.status() != 200) {
            client.whole(answer, first, LONGEST_SILENCE, cancelled);
        }
        if (view == null) {
            QueryHeader header = QueryHeader.of(SqlClient.JSON.readTree(first));
            push = header.isPush();
            // A resumed query would count its limit from the start.
            repeatable = header.isTable() && !statement.words().contains("LIMIT");
            view = views.apply(header);
        } else {
            lostAt = null;
            view.trouble(null);
        }
        return view;
    }

    private String next(AnswerLines answer, Duration patience) {
        for (long waited = 0; waited < patience.toMillis(); waited += AnswerLines.POLL_MILLIS) {
            if (cancelled.getAsBoolean()) {
                throw new ShellFailure(ShellFailure.INTERRUPTED, "");
            }
            String line = answer.poll();
            if (line != null && !line.isBlank()) {
                return line;
            } else if (answer.hasEnded()) {
                throw answer.status() > 200
                        ? client.refusal(answer.status(), SqlClient.JSON.missingNode())
                        : client.lost(answer.failure());
            } else if (view != null) {
                view.refresh();
            }
        }
        throw client.silent(patience);
    }
}
