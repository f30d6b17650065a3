package io.fluxstreams.sql.server.internal.shell;

import io.fluxstreams.sql.internal.grammar.SqlParser;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.atn.ATNState;
import org.antlr.v4.runtime.atn.RuleStopState;
import org.antlr.v4.runtime.atn.RuleTransition;
import org.antlr.v4.runtime.atn.Transition;
import org.jspecify.annotations.Nullable;

/**
 * What the grammar allows after the start of a statement, found by following every path through its state machine.
 *
 * @param keywords those that can come next as keywords, rather than as names
 * @param nameRules the rules that can go on with a name
 */
record GrammarWalk(Set<String> keywords, Set<String> nameRules) {
    private static final int MOST_PATHS = 20_000;

    /** A state, and where to go on when its rule ends. */
    private record Position(ATNState state, @Nullable Position caller) {}

    /** Nothing follows a mistake. */
    static GrammarWalk after(List<Token> tokens) {
        Set<Position> positions =
                reachable(Set.of(new Position(SqlParser._ATN.ruleToStartState[SqlParser.RULE_statement], null)));
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            Set<Position> next = new HashSet<>();
            for (Position position : positions) {
                for (Transition step : position.state().getTransitions()) {
                    if (!step.isEpsilon() && step.matches(token.getType(), 1, SqlParser._ATN.maxTokenType)) {
                        next.add(new Position(step.target, position.caller()));
                    }
                }
            }
            // The last word is taken as a keyword where it can be one, although EMIT, for one, could also be an alias.
            if (i == tokens.size() - 1 && next.stream().anyMatch(position -> nameRule(position) == null)) {
                next.removeIf(position -> nameRule(position) != null);
            }
            positions = reachable(next);
        }
        GrammarWalk walk = new GrammarWalk(new TreeSet<>(), new TreeSet<>());
        positions.forEach(walk::note);
        return walk;
    }

    /** Whether a token can be a name, which a reserved word cannot. */
    static boolean isName(Token token) {
        return SqlParser._ATN
                .nextTokens(SqlParser._ATN.ruleToStartState[SqlParser.RULE_name])
                .contains(token.getType());
    }

    private void note(Position position) {
        for (Transition step : position.state().getTransitions()) {
            if (step.isEpsilon() || step.label() == null) {
                continue;
            }
            String nameRule = nameRule(position);
            if (nameRule != null) {
                nameRules.add(nameRule);
                continue;
            }
            for (int type : step.label().toList()) {
                String literal = SqlParser.VOCABULARY.getLiteralName(type);
                if (literal != null && literal.matches("'[A-Z_]+'")) {
                    keywords.add(literal.substring(1, literal.length() - 1));
                }
            }
        }
    }

    /** The rule that wants the name which this position is in, if it is in one. */
    private static @Nullable String nameRule(Position position) {
        Position caller = position.caller();
        if (caller == null) {
            return null;
        }
        return position.state().ruleIndex == SqlParser.RULE_name
                ? SqlParser.ruleNames[caller.state().ruleIndex]
                : nameRule(caller);
    }

    /** These positions, and all that need no token to get to. */
    private static Set<Position> reachable(Set<Position> starts) {
        Set<Position> seen = new HashSet<>();
        Deque<Position> open = new ArrayDeque<>(starts);
        while (!open.isEmpty() && seen.size() < MOST_PATHS) {
            Position position = open.pop();
            if (!seen.add(position)) {
                continue;
            }
            if (position.state() instanceof RuleStopState) {
                if (position.caller() != null) {
                    open.push(position.caller());
                }
                continue;
            }
            for (Transition step : position.state().getTransitions()) {
                if (step instanceof RuleTransition call) {
                    open.push(new Position(call.target, new Position(call.followState, position.caller())));
                } else if (step.isEpsilon()) {
                    open.push(new Position(step.target, position.caller()));
                }
            }
        }
        return seen;
    }
}
