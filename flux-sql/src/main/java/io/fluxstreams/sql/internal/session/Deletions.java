package io.fluxstreams.sql.internal.session;

import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.expression.Failures;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Expression.Operation;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.type.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Turns DELETE into the records that delete its keys. No row is read, so the condition must say exactly which keys those
 * are, and nothing else.
 */
final class Deletions {
    private static final int MOST_KEYS = 10_000;

    private final Source table;
    private final List<Column> key;
    private final ExpressionCompiler constants;

    private Deletions(Source table, Context context) {
        this.table = table;
        this.key = table.columns(Column.Role.KEY);
        this.constants = new ExpressionCompiler(
                new Context(
                        context.functions(),
                        context.types(),
                        context.parameters(),
                        context.properties(),
                        new Failures("", null)),
                Scope.NO_COLUMNS);
    }

    static List<Insert> of(Statement.Delete delete, Session session) {
        Source table = session.catalog.source(delete.target());
        Span at = delete.target().at();
        if (!table.isTable() || table.window() != null) {
            throw at.error("Rows can be deleted only from a table without windows, which the " + table + " is not.");
        } else if (table.readOnly()) {
            throw at.error("The " + table + " is a SOURCE, so it can only be read.");
        } else if (session.queries.values().stream()
                .anyMatch(query -> query.writes() && query.sink().equals(table))) {
            throw at.error("A query writes the " + table + ", and would keep the row. Delete from what it reads.");
        }
        Deletions deletions = new Deletions(table, session.context("DELETE", Map.of()));
        Expression where = delete.where();
        if (where == null) {
            throw deletions.refuse(delete.at());
        }
        Topic<Object, Row> topic = session.codecs().topic(table);
        return deletions.choices(where).stream()
                .map(choice -> deletions.key(choice, where.at()))
                .distinct()
                .map(key -> new Insert(table, topic, key, null, null))
                .toList();
    }

    private Row key(Map<Column, Object> choice, Span at) {
        if (choice.size() < key.size()) {
            throw refuse(at);
        }
        return Row.of(table.keyType(), key.stream().map(choice::get).toArray());
    }

    /** Each way in which values of the key's columns make the condition true. */
    private List<Map<Column, Object>> choices(Expression condition) {
        if (!(condition instanceof Operation operation)) {
            throw refuse(condition.at());
        }
        List<Expression> operands = operation.operands();
        List<Map<Column, Object>> choices = new ArrayList<>();
        switch (operation.operator()) {
            case OR -> operands.forEach(term -> choices.addAll(choices(term)));
            case AND ->
                choices.addAll(operands.stream()
                        .map(this::choices)
                        .reduce(List.of(Map.of()), (first, second) -> both(first, second, condition.at())));
            case IN ->
                operands.subList(1, operands.size()).forEach(value -> choices.addAll(equal(operands.get(0), value)));
            case EQUAL -> {
                int column = operands.get(0) instanceof Expression.Reference ? 0 : 1;
                choices.addAll(equal(operands.get(column), operands.get(1 - column)));
            }
            default -> throw refuse(condition.at());
        }
        requireFew(choices.size(), condition.at());
        return choices;
    }

    private List<Map<Column, Object>> equal(Expression name, Expression constant) {
        Column column = key.stream()
                .filter(other -> name instanceof Expression.Reference reference
                        && reference.name().text().equals(other.name())
                        && (reference.source() == null
                                || reference.source().text().equals(table.name())))
                .findFirst()
                .orElseThrow(() -> refuse(name.at()));
        @Nullable Object value = constants.compile(constant).evaluate(Frame.empty());
        return value == null
                ? List.of()
                : constant.at().locating(() -> List.of(Map.of(column, Coercions.literal(value, column.type()))));
    }

    private static List<Map<Column, Object>> both(
            List<Map<Column, Object>> first, List<Map<Column, Object>> second, Span at) {
        requireFew((long) first.size() * second.size(), at);
        List<Map<Column, Object>> choices = new ArrayList<>();
        for (Map<Column, Object> one : first) {
            for (Map<Column, Object> other : second) {
                Map<Column, Object> merged = new HashMap<>(one);
                merged.putAll(other);
                if (merged.entrySet().containsAll(one.entrySet())) {
                    choices.add(merged);
                }
            }
        }
        return choices;
    }

    private static void requireFew(long keys, Span at) {
        if (keys > MOST_KEYS) {
            throw at.error("One DELETE can name at most " + MOST_KEYS + " keys. Split it up.");
        }
    }

    private RuntimeException refuse(Span at) {
        return at.error("DELETE needs the whole primary key of each row and no other condition, as in WHERE "
                + key.stream()
                        .map(column -> Name.quoted(column.name()) + " = ...")
                        .collect(Collectors.joining(" AND "))
                + ". IN and OR can give several.");
    }
}
