package io.fluxstreams.sql.server.internal.statement;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.session.Secrets;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.ServerCommand;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.server.internal.catalog.CatalogState;
import io.fluxstreams.sql.server.internal.config.RequestProperties;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.type.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Answers SHOW, DESCRIBE and EXPLAIN. One that ksqlDB does not have gets the type {@code rows}. */
final class ReportEntities {
    private static final Pattern NAMED = Pattern.compile("([a-z]\\w*) (.+)");

    private final ServerConfig config;
    private final QueryReports queries;
    private final SourceReports sources;

    ReportEntities(ServerConfig config, Brokers brokers, QueryReports queries) {
        this.config = config;
        this.queries = queries;
        this.sources = new SourceReports(brokers, queries);
    }

    /** The rows are the session's own report. */
    Entity of(Statement statement, List<Row> rows, CatalogState state, Session session, RequestProperties request) {
        if (statement instanceof Statement.Show show) {
            return show(show, rows, state, session, request);
        } else if (statement instanceof Statement.Describe describe) {
            Source source = session.catalog().sources().get(describe.source().text());
            if (source != null) {
                return sources.describe(statement, state, source, rows);
            }
        } else if (statement instanceof Statement.DescribeFunction describe) {
            return function(describe, rows, session);
        } else if (statement instanceof Statement.ExplainQuery explain) {
            return queries.explain(
                    statement, requireNonNull(state.queries().get(explain.id().text())), session, rows);
        } else if (statement instanceof Statement.Explain explain) {
            return queries.explain(explain, rows);
        }
        return Entity.of("rows", statement, rows);
    }

    @SuppressWarnings("UnnecessaryDefaultInEnumSwitch")
    private Entity show(
            Statement.Show show, List<Row> rows, CatalogState state, Session session, RequestProperties request) {
        ServerCommand.Listing listing =
                ServerCommand.of(show, request.variables()) instanceof ServerCommand.Listing found
                        ? found
                        : new ServerCommand.Listing(false, false);
        return switch (show.subject()) {
            case STREAMS, TABLES ->
                sources.list(show, state, show.subject() == Statement.Subject.TABLES, listing.extended());
            case TOPICS -> sources.topics(show, listing.all());
            case QUERIES -> queries.list(show, state, session, listing.extended());
            case FUNCTIONS -> pairs("function_names", "functions", "type", show, rows);
            case VARIABLES -> pairs("variables", "variables", "value", show, rows);
            case PROPERTIES -> properties(show, request);
            case TYPES -> {
                Entity entity = Entity.of("type_list", show, rows);
                ObjectNode types = entity.node.putObject("types");
                session.catalog().types().forEach((name, type) -> types.set(name, Entity.schema(type)));
                yield entity;
            }
            default -> Entity.of("rows", show, rows);
        };
    }

    private Entity properties(Statement statement, RequestProperties request) {
        Entity entity = new Entity("properties", statement, "NAME", "VALUE", "SET_BY");
        Map<String, String> shown = new TreeMap<>(config.shown());
        request.given().forEach((name, value) -> shown.put(name, Secrets.shown(name, value)));
        ArrayNode list = entity.node.putArray("properties");
        shown.forEach((name, value) -> {
            list.addObject().put("name", name).put("scope", "KSQL").put("value", value);
            entity.row(name, value, request.given().containsKey(name) ? "request" : "server");
        });
        entity.node.set("overwrittenProperties", Entity.texts(request.given().keySet()));
        entity.node.putArray("defaultProperties");
        return entity;
    }

    private static Entity pairs(String type, String list, String second, Statement statement, List<Row> rows) {
        Entity entity = Entity.of(type, statement, rows);
        ArrayNode pairs = entity.node.putArray(list);
        rows.forEach(row -> pairs.addObject().put("name", (String) row.get(0)).put(second, (String) row.get(1)));
        return entity;
    }

    private static Entity function(Statement.DescribeFunction describe, List<Row> rows, Session session) {
        String name = describe.function().text();
        Entity entity = Entity.of("describe_function", describe, rows);
        entity.node
                .put("name", name)
                .put(
                        "type",
                        session.codecs().functions().kind(name).orElseThrow().name())
                .put("description", (String) rows.get(0).get(1));
        ArrayNode forms = entity.node.putArray("functions");
        for (Row row : rows) {
            String signature = String.valueOf(row.get(0));
            int close = signature.indexOf('(');
            List<String> arguments = new ArrayList<>();
            for (int depth = 0, from = close + 1; close < signature.length(); close++) {
                char c = signature.charAt(close);
                depth += c == '(' || c == '<'
                        ? 1
                        : c == ')' || (c == '>' && "=-".indexOf(signature.charAt(close - 1)) < 0) ? -1 : 0;
                if (depth == 0 || (depth == 1 && c == ',')) {
                    arguments.add(signature.substring(from, close).strip());
                    from = close + 1;
                }
                if (depth == 0) {
                    break;
                }
            }
            ObjectNode form = forms.addObject()
                    .put("signature", signature)
                    .put("description", (String) row.get(1))
                    .put("returnType", signature.substring(close).replaceFirst("^\\W+", ""));
            ArrayNode list = form.putArray("arguments");
            for (String argument :
                    arguments.stream().filter(text -> !text.isEmpty()).toList()) {
                Matcher named = NAMED.matcher(argument);
                list.addObject()
                        .put("name", named.matches() ? named.group(1) : "")
                        .put("type", named.matches() ? named.group(2) : argument)
                        .put("isVariadic", argument.endsWith("..."));
            }
        }
        return entity;
    }
}
