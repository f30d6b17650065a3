package io.fluxstreams.sql.internal.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement as it was written. */
public sealed interface Statement {
    Span at();

    record Select(Query query, Span at) implements Statement {}

    /** CREATE STREAM or TABLE. It is read-only if it says SOURCE. */
    record Create(
            Kind kind,
            Name name,
            boolean replace,
            boolean readOnly,
            boolean ifNotExists,
            List<ColumnDefinition> columns,
            List<Option> options,
            @Nullable Query query,
            Span at)
            implements Statement {}

    record InsertSelect(Name target, List<Option> options, Query query, Span at) implements Statement {}

    record InsertValues(Name target, List<Name> columns, List<List<Expression>> rows, Span at) implements Statement {}

    record Alter(Kind kind, Name name, List<ColumnDefinition> added, Span at) implements Statement {}

    record Drop(Kind kind, Name name, boolean ifExists, boolean deleteTopic, Span at) implements Statement {}

    record Delete(Name target, @Nullable Expression where, Span at) implements Statement {}

    record CreateView(Query.Named view, boolean replace, boolean ifNotExists, Span at) implements Statement {}

    record DropView(Name name, boolean ifExists, Span at) implements Statement {}

    record CreateIndex(Name name, Name table, List<Query.Sort> columns, boolean ifNotExists, Span at)
            implements Statement {}

    record DropIndex(Name name, boolean ifExists, Span at) implements Statement {}

    record CreateType(Name name, TypeName type, boolean ifNotExists, Span at) implements Statement {}

    record DropType(Name name, boolean ifExists, Span at) implements Statement {}

    record Show(Subject subject, Span at) implements Statement {}

    record Describe(Name source, Span at) implements Statement {}

    record DescribeFunction(Name function, Span at) implements Statement {}

    record Explain(Statement statement, Span at) implements Statement {}

    record ExplainQuery(Name id, Span at) implements Statement {}

    /** SET, or without a value UNSET. */
    record SetProperty(String name, @Nullable String value, Span at) implements Statement {}

    /** DEFINE, or without a value UNDEFINE. */
    record Define(Name name, @Nullable String value, Span at) implements Statement {}

    /** TERMINATE of one query, or without an id of ALL. */
    record Terminate(@Nullable Name id, Span at) implements Statement {}

    /** A statement that only a server can run, named by its first words. */
    record ForServer(String name, Span at) implements Statement {}

    /** A column. Its header is the name in {@code HEADER('name')}. */
    record ColumnDefinition(
            Name name, TypeName type, Role role, @Nullable String header) {}

    /** One entry of WITH. Its name is in upper case. */
    record Option(Name name, Expression value) {}

    enum Kind {
        STREAM,
        TABLE
    }

    enum Role {
        VALUE,
        KEY,
        PRIMARY_KEY,
        HEADERS,
        HEADER
    }

    enum Subject {
        STREAMS,
        TABLES,
        VIEWS,
        TOPICS,
        QUERIES,
        FUNCTIONS,
        TYPES,
        PROPERTIES,
        VARIABLES
    }
}
