package io.fluxstreams.sql.server.internal.statement;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.internal.syntax.Script;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.server.internal.catalog.CatalogEntry;
import io.fluxstreams.sql.server.internal.catalog.CatalogLog;
import io.fluxstreams.sql.server.internal.catalog.CatalogState;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.RequestProperties;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Brings the catalog in line with a file of statements at a server's start. A statement that any server has already run
 * from such a file is passed over, so restarts and several servers with one file change nothing.
 */
public final class QueriesFile {
    private QueriesFile() {}

    public static void run(Path file, CatalogLog log, CatalogChanges changes) {
        try (InputStream in = Files.newInputStream(file)) {
            List<Statement> statements = StatementService.parse(Script.read(in), Map.of());
            statements.forEach(QueriesFile::requireDefinition);
            Map<String, Statement> lastCreates = new HashMap<>();
            for (Statement statement : statements) {
                if (statement instanceof Statement.Create create) {
                    lastCreates.put(create.name().text(), create);
                }
            }
            RequestProperties request = changes.config.newRequest();
            Map<List<Object>, Integer> counts = new HashMap<>();
            for (Statement statement : statements) {
                if (!StatementService.setUp(statement, request)) {
                    boolean last = lastCreates.containsValue(statement);
                    String text = statement.at().text();
                    int nth = counts.merge(List.of(text, CatalogChanges.variablesIn(text, request)), 1, Integer::sum);
                    changes.run(
                                    CatalogEntry.Action.FILE,
                                    statement,
                                    request,
                                    null,
                                    state -> isDue(statement, nth, last, request, state, log))
                            .warnings()
                            .forEach(warning -> ServerConfig.LOG.warn("{}", warning));
                }
            }
        } catch (IOException e) {
            throw new FluxStreamsException("The queries file " + file + " cannot be read: " + e, e);
        } catch (StatementException | Refusal e) {
            throw new FluxStreamsException(
                    "In the queries file " + file + ", "
                            + changes.config.withoutSecrets(String.valueOf(e.getMessage())),
                    e);
        }
    }

    /** The nth of equal statements is due if fewer have run. The last CREATE of a name is also due if another has taken its place since, as when the file is rolled back. */
    private static boolean isDue(
            Statement statement, int nth, boolean last, RequestProperties request, CatalogState state, CatalogLog log) {
        String text = statement.at().text();
        if (last && statement instanceof Statement.Create create && create.replace()) {
            String current = state.statements().get(create.name().text());
            if (current != null && !current.equals(text)) {
                return true;
            }
        }
        return log.entries().stream()
                        .filter(entry -> entry.action() == CatalogEntry.Action.FILE
                                && entry.text().equals(text)
                                && entry.variables().equals(CatalogChanges.variablesIn(text, request)))
                        .count()
                < nth;
    }

    private static void requireDefinition(Statement statement) {
        if (Stream.of(
                        Statement.Select.class,
                        Statement.InsertValues.class,
                        Statement.Delete.class,
                        Statement.ForServer.class,
                        Statement.Show.class,
                        Statement.Describe.class,
                        Statement.DescribeFunction.class,
                        Statement.Explain.class,
                        Statement.ExplainQuery.class)
                .anyMatch(kind -> kind.isInstance(statement))) {
            throw statement
                    .at()
                    .error(
                            "This file can only define streams, tables and queries. Send other statements to the server.");
        }
    }
}
