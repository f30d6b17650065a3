package io.fluxstreams.sql.internal.syntax;

import io.fluxstreams.sql.internal.grammar.SqlBaseVisitor;
import io.fluxstreams.sql.internal.grammar.SqlLexer;
import io.fluxstreams.sql.internal.grammar.SqlParser;
import io.fluxstreams.sql.internal.syntax.Statement.ColumnDefinition;
import io.fluxstreams.sql.internal.syntax.Statement.Kind;
import io.fluxstreams.sql.internal.syntax.Statement.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.tree.TerminalNode;
import org.jspecify.annotations.Nullable;

/** Turns the parse tree of one statement into its syntax tree. */
final class StatementBuilder extends SqlBaseVisitor<Statement> {
    private final ExpressionBuilder parts;

    StatementBuilder(String script) {
        this.parts = new ExpressionBuilder(script);
    }

    Statement statement(SqlParser.StatementContext context) {
        return context.accept(this);
    }

    @Override
    public Statement visitSelect(SqlParser.SelectContext select) {
        return new Statement.Select(query(select.query()), at(select));
    }

    @Override
    public Statement visitCreate(SqlParser.CreateContext create) {
        return new Statement.Create(
                kind(create.kind()),
                parts.name(create.name()),
                create.REPLACE() != null,
                create.SOURCE() != null,
                create.ifNotExists() != null,
                create.column().stream().map(this::column).toList(),
                options(create.with()),
                create.query() == null ? null : query(create.query()),
                at(create));
    }

    @Override
    public Statement visitInsertSelect(SqlParser.InsertSelectContext insert) {
        return new Statement.InsertSelect(
                parts.name(insert.name()), options(insert.with()), query(insert.query()), at(insert));
    }

    @Override
    public Statement visitInsertValues(SqlParser.InsertValuesContext insert) {
        List<Name> names = parts.names(insert.name());
        List<List<Expression>> rows = insert.tuple().stream()
                .map(tuple -> tuple.expression().stream().map(parts::whole).toList())
                .toList();
        return new Statement.InsertValues(names.get(0), names.subList(1, names.size()), rows, at(insert));
    }

    @Override
    public Statement visitAlter(SqlParser.AlterContext alter) {
        List<ColumnDefinition> added = alter.addColumn().stream()
                .map(add -> new ColumnDefinition(parts.name(add.name()), parts.type(add.type()), Role.VALUE, null))
                .toList();
        return new Statement.Alter(kind(alter.kind()), parts.name(alter.name()), added, at(alter));
    }

    @Override
    public Statement visitDrop(SqlParser.DropContext drop) {
        return new Statement.Drop(
                kind(drop.kind()), parts.name(drop.name()), drop.ifExists() != null, drop.DELETE() != null, at(drop));
    }

    @Override
    public Statement visitDelete(SqlParser.DeleteContext delete) {
        return new Statement.Delete(
                parts.name(delete.name()),
                delete.expression() == null ? null : parts.whole(delete.expression()),
                at(delete));
    }

    @Override
    public Statement visitCreateView(SqlParser.CreateViewContext create) {
        return new Statement.CreateView(
                new Query.Named(parts.name(create.name()), parts.names(create.names()), query(create.query())),
                create.REPLACE() != null,
                create.ifNotExists() != null,
                at(create));
    }

    @Override
    public Statement visitDropView(SqlParser.DropViewContext drop) {
        return new Statement.DropView(parts.name(drop.name()), drop.ifExists() != null, at(drop));
    }

    @Override
    public Statement visitCreateIndex(SqlParser.CreateIndexContext create) {
        return new Statement.CreateIndex(
                parts.name(create.name(0)),
                parts.name(create.name(1)),
                parts.queries().sorts(create.sort()),
                create.ifNotExists() != null,
                at(create));
    }

    @Override
    public Statement visitDropIndex(SqlParser.DropIndexContext drop) {
        return new Statement.DropIndex(parts.name(drop.name()), drop.ifExists() != null, at(drop));
    }

    @Override
    public Statement visitCreateType(SqlParser.CreateTypeContext create) {
        return new Statement.CreateType(
                parts.name(create.name()), parts.type(create.type()), create.ifNotExists() != null, at(create));
    }

    @Override
    public Statement visitDropType(SqlParser.DropTypeContext drop) {
        return new Statement.DropType(parts.name(drop.name()), drop.ifExists() != null, at(drop));
    }

    @Override
    public Statement visitShow(SqlParser.ShowContext show) {
        return new Statement.Show(Statement.Subject.valueOf(Tokens.upper(show.subject)), at(show));
    }

    @Override
    public Statement visitDescribeAll(SqlParser.DescribeAllContext describe) {
        return new Statement.Show(Statement.Subject.valueOf(Tokens.upper(describe.subject)), at(describe));
    }

    @Override
    public Statement visitDescribeFunction(SqlParser.DescribeFunctionContext describe) {
        return new Statement.DescribeFunction(parts.name(describe.name()), at(describe));
    }

    @Override
    public Statement visitDescribe(SqlParser.DescribeContext describe) {
        return new Statement.Describe(parts.name(describe.name()), at(describe));
    }

    @Override
    public Statement visitExplain(SqlParser.ExplainContext explain) {
        return explain.name() != null
                ? new Statement.ExplainQuery(parts.name(explain.name()), at(explain))
                : new Statement.Explain(statement(explain.statement()), at(explain));
    }

    @Override
    public Statement visitSet(SqlParser.SetContext set) {
        return new Statement.SetProperty(text(set.TEXT(0)), text(set.TEXT(1)), at(set));
    }

    @Override
    public Statement visitUnset(SqlParser.UnsetContext unset) {
        return new Statement.SetProperty(text(unset.TEXT()), null, at(unset));
    }

    @Override
    public Statement visitDefine(SqlParser.DefineContext define) {
        return new Statement.Define(parts.name(define.name()), text(define.TEXT()), at(define));
    }

    @Override
    public Statement visitUndefine(SqlParser.UndefineContext undefine) {
        return new Statement.Define(parts.name(undefine.name()), null, at(undefine));
    }

    @Override
    public Statement visitControl(SqlParser.ControlContext control) {
        return control.action.getType() == SqlLexer.TERMINATE
                ? new Statement.Terminate(control.name() == null ? null : parts.name(control.name()), at(control))
                : new Statement.ForServer(Tokens.upper(control.action), at(control));
    }

    @Override
    public Statement visitPrint(SqlParser.PrintContext print) {
        return new Statement.ForServer("PRINT", at(print));
    }

    @Override
    public Statement visitAlterSystem(SqlParser.AlterSystemContext alter) {
        return new Statement.ForServer("ALTER SYSTEM", at(alter));
    }

    @Override
    public Statement visitRunScript(SqlParser.RunScriptContext run) {
        return new Statement.ForServer("RUN SCRIPT", at(run));
    }

    @Override
    public Statement visitAssertTopic(SqlParser.AssertTopicContext check) {
        return new Statement.ForServer("ASSERT TOPIC", at(check));
    }

    @Override
    public Statement visitAssertSchema(SqlParser.AssertSchemaContext check) {
        return new Statement.ForServer("ASSERT SCHEMA", at(check));
    }

    @Override
    public Statement visitConnector(SqlParser.ConnectorContext connector) {
        throw at(connector)
                .error(Tokens.upper(connector.getStart())
                        + " CONNECTOR is not supported. Manage connectors through Kafka Connect's own REST API.");
    }

    private ColumnDefinition column(SqlParser.ColumnContext column) {
        Role role = Role.VALUE;
        if (column.KEY() != null) {
            role = column.PRIMARY() == null ? Role.KEY : Role.PRIMARY_KEY;
        } else if (column.HEADERS() != null) {
            role = Role.HEADERS;
        } else if (column.HEADER() != null) {
            role = Role.HEADER;
        }
        return new ColumnDefinition(
                parts.name(column.name()),
                parts.type(column.type()),
                role,
                column.TEXT() == null ? null : text(column.TEXT()));
    }

    List<Statement.Option> options(SqlParser.@Nullable WithContext with) {
        List<Statement.Option> options = new ArrayList<>();
        for (SqlParser.OptionContext option : with == null ? List.<SqlParser.OptionContext>of() : with.option()) {
            String name = option.name() == null
                    ? text(option.TEXT())
                    : parts.name(option.name()).text();
            options.add(new Statement.Option(
                    new Name(name.toUpperCase(Locale.ROOT), at(option)), parts.whole(option.unary())));
        }
        return options;
    }

    private Query query(SqlParser.QueryContext query) {
        return parts.queries().query(query);
    }

    private static Kind kind(SqlParser.KindContext kind) {
        return kind.STREAM() == null ? Kind.TABLE : Kind.STREAM;
    }

    private static String text(TerminalNode text) {
        return Tokens.unquoted(text.getSymbol());
    }

    private Span at(ParserRuleContext context) {
        return parts.at(context);
    }
}
