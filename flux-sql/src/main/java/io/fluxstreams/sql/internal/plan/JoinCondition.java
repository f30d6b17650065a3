package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.plan.Inputs.Slot;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Expression.Operator;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A join's condition, in parts by what they read.
 *
 * @param mixed the parts that read both sides and are no such equality
 */
record JoinCondition(
        List<Equality> equalities, List<Expression> leftOnly, List<Expression> rightOnly, List<Expression> mixed) {

    /** An equality of something on the left with something on the right. */
    record Equality(Expression left, Expression right, SqlType leftType, SqlType rightType, Expression whole) {
        SqlType commonType() {
            return Comparisons.comparedAs(leftType, rightType);
        }
    }

    /** The parts of the condition that joins a source to those before it. */
    static JoinCondition of(Block block, List<Expression> parts, Set<String> joined, Name alias) {
        JoinCondition on =
                new JoinCondition(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        Set<String> right = Set.of(alias.text());
        // Compiling over all columns reports unknown and ambiguous names.
        ExpressionCompiler compiler = new ExpressionCompiler(block.context, block.inputs.everyColumn());
        for (Expression part : parts) {
            Equality equality = null;
            if (part instanceof Expression.Operation test && test.operator() == Operator.EQUAL) {
                List<SqlType> types = test.operands().stream()
                        .map(side -> compiler.compile(side).type())
                        .toList();
                for (int left = 0; left < 2; left++) {
                    Expression first = test.operands().get(left);
                    Expression second = test.operands().get(1 - left);
                    if (!read(block, first).isEmpty()
                            && joined.containsAll(read(block, first))
                            && read(block, second).equals(right)) {
                        equality = new Equality(first, second, types.get(left), types.get(1 - left), part);
                    }
                }
            }
            if (equality != null
                    && !equality.leftType.equals(equality.rightType)
                    && parts.size() == 1
                    && !block.inputs.isExact()) {
                throw part.at()
                        .error("The sides of a join must have one type, but these are " + equality.leftType + " and "
                                + equality.rightType + ". Use CAST.");
            }
            compiler.condition(part, "ON");
            Set<String> read = read(block, part);
            if (equality != null && JoinValues.canMatch(equality.leftType, equality.rightType)) {
                on.equalities.add(equality);
            } else if (joined.containsAll(read)) {
                on.leftOnly.add(part);
            } else {
                (read.equals(right) ? on.rightOnly : on.mixed).add(part);
            }
        }
        return on;
    }

    /** The aliases of the sources that an expression reads. */
    static Set<String> read(Block block, Expression expression) {
        return block.inputs.read(expression).stream().map(Slot::alias).collect(Collectors.toSet());
    }

    JoinCondition swapped() {
        return new JoinCondition(
                equalities.stream()
                        .map(e -> new Equality(e.right, e.left, e.rightType, e.leftType, e.whole))
                        .toList(),
                rightOnly,
                leftOnly,
                mixed);
    }

    /** The equalities that give the right side's key, in its order, or null if they do not give it all. */
    @Nullable
    List<Equality> keyOfRight(Relation right) {
        List<Equality> found = new ArrayList<>();
        for (int i = 0; i < right.key().size(); i++) {
            int position = i;
            equalities.stream()
                    .filter(equality -> right.isKey(position, equality.right))
                    .findFirst()
                    .ifPresent(found::add);
        }
        return (found.isEmpty() || found.size() < right.key().size()) ? null : found;
    }

    /** All parts but some equalities. */
    List<Expression> without(List<Equality> used) {
        return Stream.of(
                        equalities.stream()
                                .filter(equality -> !used.contains(equality))
                                .map(Equality::whole),
                        leftOnly.stream(),
                        rightOnly.stream(),
                        mixed.stream())
                .flatMap(parts -> parts)
                .toList();
    }

    /** Whether it is one equality and no more. */
    boolean isSimple() {
        return equalities.size() == 1
                && without(equalities).isEmpty()
                && equalities.get(0).leftType.equals(equalities.get(0).rightType);
    }
}
