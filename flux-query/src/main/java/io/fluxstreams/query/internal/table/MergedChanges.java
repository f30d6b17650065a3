package io.fluxstreams.query.internal.table;

import io.fluxstreams.internal.view.ResumeToken;
import io.fluxstreams.query.internal.http.Json;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * Several tables' events on one connection. Each event's data names its table, and each id holds every table's own token,
 * joined by dots in the order of the request. So a table whose token is of no use starts again, and the others resume.
 */
final class MergedChanges {
    private static final int MAX_TOKEN_LENGTH = 8 * 1024;
    private static final Pattern TOKEN = Pattern.compile("[\\w-]*");

    /** Safe in an id, and gives a reset as a malformed token. */
    private static final String MALFORMED = "-";

    /** Events of one table, and its token after them if that has changed. The last event is not yet ended. */
    private record Run(int table, byte[] events, @Nullable String token) {}

    private MergedChanges() {}

    static Flux<byte[]> chunks(List<TableChanges> tables, String token) {
        return Flux.defer(() -> {
            String[] tokens = split(token, tables.size());
            List<Flux<Run>> runs = IntStream.range(0, tables.size())
                    .mapToObj(index -> runs(index, tables.get(index), tokens[index]))
                    .toList();
            return Flux.merge(Flux.fromIterable(runs), runs.size(), 1).map(run -> {
                if (run.token() != null) {
                    tokens[run.table()] = run.token();
                }
                return EventEncoder.ended(run.events(), run.token() == null ? null : join(tokens));
            });
        });
    }

    private static Flux<Run> runs(int index, TableChanges table, String token) {
        byte[] name = Json.write(table.exposed().table.name());
        return table.encoded(token, false, batch -> {
            ResumeToken position = batch.resumeToken();
            String next = position != null
                    ? position.encode()
                    : batch.resetReason() != null ? ResumeToken.SNAPSHOT_TOKEN : null;
            return new Run(index, EventEncoder.ofTable(name, batch, table.encoder()), next);
        });
    }

    private static String[] split(String token, int count) {
        String[] given = token.split("\\.", -1);
        String[] tokens = new String[count];
        Arrays.setAll(
                tokens,
                i -> token.isEmpty()
                        ? ""
                        : given.length == count && TOKEN.matcher(given[i]).matches() ? given[i] : MALFORMED);
        return tokens;
    }

    /** A table whose token does not fit gets a snapshot after a reconnect. */
    private static String join(String[] tokens) {
        String[] fitting = tokens.clone();
        int room = MAX_TOKEN_LENGTH - tokens.length * (ResumeToken.SNAPSHOT_TOKEN.length() + 1);
        for (int i = 0; i < fitting.length; i++) {
            if (fitting[i].length() > room) {
                fitting[i] = ResumeToken.SNAPSHOT_TOKEN;
            } else {
                room -= fitting[i].length();
            }
        }
        return String.join(".", fitting);
    }
}
