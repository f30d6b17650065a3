package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.Evaluator;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Plans UNION ALL. The first branch names the columns, and each column has a type that holds those of all branches. */
final class Unions {
    private Unions() {}

    static Nested of(List<Nested> branches, List<Query> queries, Context context, StateNames names) {
        Nested first = branches.get(0);
        StructType row = commonRow(branches, queries);
        List<Step> steps = new ArrayList<>();
        for (int b = 0; b < branches.size(); b++) {
            Step step = branches.get(b).step();
            List<Compiled> columns = new ArrayList<>();
            for (int i = 0; i < row.size(); i++) {
                Compiled column = Compiled.column(
                        i, step.row().field(i).type(), queries.get(b).at());
                SqlType type = row.field(i).type();
                columns.add(
                        column.type().equals(type) ? column : context.failures().guard(column.castTo(type)));
            }
            boolean converts = columns.stream().anyMatch(column -> !(column.evaluator() instanceof Evaluator.Column));
            steps.add(converts ? new Step.Project(step, columns, row, "") : step);
        }
        String fingerprint = StateNames.digest(
                branches.stream().map(Nested::fingerprint).toList().toString(), 16);
        boolean alike = branches.stream()
                .allMatch(branch ->
                        branch.step().key().types().equals(first.step().key().types()));
        List<Nested.KeyPart> shared = alike ? sharedKey(branches, row) : List.of();
        if (first.step().isTable()) {
            List<SqlType> types = new ArrayList<>(List.of(SqlType.INTEGER));
            List<Nested.KeyPart> key = new ArrayList<>(List.of(new Nested.KeyPart(List.of(), "BRANCH")));
            List<Integer> offsets = new ArrayList<>();
            for (Nested branch : branches) {
                offsets.add(alike ? 1 : types.size());
                if (!alike || offsets.size() == 1) {
                    types.addAll(branch.step().key().types());
                    key.addAll(
                            alike
                                    ? shared
                                    : branch.key().stream()
                                            .map(part -> new Nested.KeyPart(List.of(), part.label()))
                                            .toList());
                }
            }
            Step union = new Step.Union(steps, offsets, Key.of(types, true), names.of("union", fingerprint));
            return new Nested(union, first.names(), key, -1, fingerprint);
        }
        // The records keep their keys if every branch selects those in the same columns.
        List<Nested.KeyPart> key =
                shared.stream().anyMatch(part -> part.columns().isEmpty()) ? List.of() : shared;
        List<Compiled> columns = key.stream()
                .map(part -> part.columns().get(0))
                .map(i -> Compiled.column(i, row.field(i).type(), queries.get(0).at()))
                .toList();
        Step union = new Step.Union(steps, List.of(), Key.of(List.of(), false), names.of("union", fingerprint));
        return new Nested(
                new Step.Rekey(union, columns, Key.computed(columns, null), Set.of(), false),
                first.names(),
                key,
                branches.stream().allMatch(branch -> branch.time() == first.time()) ? first.time() : -1,
                fingerprint);
    }

    private static StructType commonRow(List<Nested> branches, List<Query> queries) {
        Step first = branches.get(0).step();
        List<SqlType> types =
                new ArrayList<>(first.row().fields().stream().map(Field::type).toList());
        for (int b = 1; b < branches.size(); b++) {
            Step step = branches.get(b).step();
            Span at = queries.get(b).at();
            if (step.isTable() != first.isTable()) {
                throw at.error("UNION cannot mix streams and tables, and this gives a "
                        + (step.isTable() ? "table." : "stream."));
            }
            if (step.row().size() != types.size()) {
                throw at.error("This has " + step.row().size() + " columns, but the first query of the UNION has "
                        + types.size() + ".");
            }
            for (int i = 0; i < types.size(); i++) {
                SqlType type = step.row().field(i).type();
                String problem = "Column " + (i + 1) + " is " + type + " here, and " + types.get(i)
                        + " earlier in the UNION. Use CAST.";
                types.set(i, Coercions.commonType(types.get(i), type).orElseThrow(() -> at.error(problem)));
            }
        }
        return Step.rowOf(types);
    }

    private static List<Nested.KeyPart> sharedKey(List<Nested> branches, StructType row) {
        Nested first = branches.get(0);
        return IntStream.range(0, first.key().size())
                .mapToObj(k -> new Nested.KeyPart(
                        first.key().get(k).columns().stream()
                                .filter(column -> row.field(column)
                                        .type()
                                        .equals(first.step().key().types().get(k)))
                                .filter(column -> branches.stream()
                                        .allMatch(branch ->
                                                branch.key().get(k).columns().contains(column)))
                                .toList(),
                        first.key().get(k).label()))
                .toList();
    }
}
