package io.fluxstreams.sql.internal.session;

import io.fluxstreams.KStream;
import io.fluxstreams.Topology;
import io.fluxstreams.TopologyDescription;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.plan.PlanText;
import io.fluxstreams.sql.internal.plan.QueryPlan;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The answers to SHOW, DESCRIBE and EXPLAIN, as rows of text. */
final class Reports {
    private final Session session;

    Reports(Session session) {
        this.session = session;
    }

    List<Row> show(Statement.Subject subject) {
        return switch (subject) {
            case STREAMS, TABLES ->
                rows(
                        session.catalog.sources().values().stream()
                                .filter(source -> source.isTable() == (subject == Statement.Subject.TABLES))
                                .map(source -> Arrays.asList(
                                        source.name(),
                                        source.topic(),
                                        source.keyEncoding().format(),
                                        source.valueEncoding().format(),
                                        source.window())),
                        "NAME",
                        "TOPIC",
                        "KEY_FORMAT",
                        "VALUE_FORMAT",
                        "WINDOW");
            case VIEWS ->
                rows(
                        session.catalog.views().entrySet().stream()
                                .map(view -> List.of(
                                        view.getKey(),
                                        view.getValue().shape().kind(),
                                        view.getValue().definition().query().at())),
                        "NAME",
                        "KIND",
                        "QUERY");
            case TOPICS ->
                rows(
                        session.topics.values().stream().map(topic -> Arrays.asList(topic.name(), topic.partitions())),
                        "NAME",
                        "PARTITIONS");
            case QUERIES ->
                rows(
                        session.queries.values().stream()
                                .map(query -> List.of(query.id(), query.sink().name(), query.text())),
                        "ID",
                        "SINK",
                        "STATEMENT");
            case FUNCTIONS ->
                rows(
                        session.functions.names().stream()
                                .map(name -> List.of(
                                        name, session.functions.kind(name).orElseThrow())),
                        "NAME",
                        "KIND");
            case TYPES -> entries(session.catalog.types(), "TYPE");
            case PROPERTIES -> entries(withoutSecrets(session.properties), "VALUE");
            case VARIABLES -> entries(withoutSecrets(session.variables), "VALUE");
        };
    }

    List<Row> describe(Source source) {
        return rows(
                source.columns().stream()
                        .map(column -> List.of(
                                column.name(),
                                column.type(),
                                column.header() == null ? column.role() : "HEADER('" + column.header() + "')")),
                "NAME",
                "TYPE",
                "ROLE");
    }

    List<Row> describeFunction(Name name) {
        if (session.functions.kind(name.text()).isEmpty()) {
            throw name.unknown("There is no function " + name + ".", session.functions.names());
        }
        return rows(
                session.functions.describe(name.text()).stream().map(form -> List.of(form.signature(), form.text())),
                "SIGNATURE",
                "DESCRIPTION");
    }

    List<Row> explain(PersistentQuery query) {
        return explain(
                query.plan(), query.sink().expiry() != null, (builder, supplied) -> query.addTo(builder, supplied));
    }

    /** The plan is added to a topology that serves only to list its stores and topics. */
    List<Row> explain(
            QueryPlan plan,
            boolean expires,
            BiConsumer<Topology.Builder, Function<Source, KStream<Object, Row>>> adder) {
        Topology.Builder builder = Topology.builder();
        adder.accept(
                builder,
                source -> builder.stream(session.codecs().topic(source)).map(KeyValue::new));
        List<TopologyDescription.Operator> operators = builder.build().describe().stages().stream()
                .flatMap(stage -> stage.operators().stream())
                .toList();
        Set<String> read = names(operators, operator -> Stream.ofNullable(operator.reads()));
        Set<String> written = names(operators, operator -> Stream.ofNullable(operator.writes()));
        Set<String> stores = names(operators, operator -> operator.stores().stream());
        Set<String> internal = new TreeSet<>(read);
        internal.retainAll(written);
        read.removeAll(internal);
        written.removeAll(internal);
        read.retainAll(plan.sources().stream().map(Source::topic).collect(Collectors.toSet()));
        stores.forEach(store -> internal.add(store + "-changelog"));

        List<String> lines = new ArrayList<>(PlanText.lines(plan.root()));
        lines.add("Reads: " + list(read));
        lines.add("Writes: " + list(written));
        lines.add("Stores: " + list(stores));
        lines.add("Internal topics: " + list(internal));
        lines.addAll(PlanText.unbounded(plan.root(), expires));
        return lines(lines);
    }

    static List<Row> lines(List<String> lines) {
        return rows(lines.stream().map(List::of), "PLAN");
    }

    private static Set<String> names(
            List<TopologyDescription.Operator> operators,
            Function<TopologyDescription.Operator, Stream<String>> names) {
        return operators.stream().flatMap(names).collect(Collectors.toCollection(TreeSet::new));
    }

    private static String list(Set<String> names) {
        return names.isEmpty() ? "none" : String.join(", ", names);
    }

    private static Map<String, String> withoutSecrets(Map<String, String> values) {
        Map<String, String> shown = new TreeMap<>(values);
        shown.replaceAll(Secrets::shown);
        return shown;
    }

    private static List<Row> entries(Map<String, ?> entries, String column) {
        return rows(
                entries.entrySet().stream().map(entry -> List.of(entry.getKey(), entry.getValue())), "NAME", column);
    }

    private static List<Row> rows(Stream<? extends List<?>> rows, String... columns) {
        StructType type = new StructType(
                Stream.of(columns).map(name -> new Field(name, SqlType.STRING)).toList());
        return rows.map(row -> Row.of(
                        type,
                        row.stream().map(cell -> Objects.toString(cell, null)).toArray()))
                .toList();
    }
}
