package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Aggregates that are made of another: with FILTER, with DISTINCT, over the last few rows, or with standard SQL's nulls. */
public final class AggregateForms {
    private AggregateForms() {}

    /** Takes one more argument, and passes over the rows for which that is not true. */
    public static BoundAggregate filtered(BoundAggregate inner) {
        return new Like(inner) {
            @Override
            public @Nullable Object add(@Nullable Object state, @Nullable Object[] arguments) {
                int last = arguments.length - 1;
                return Boolean.TRUE.equals(arguments[last]) ? inner.add(state, Arrays.copyOf(arguments, last)) : state;
            }

            @Override
            public @Nullable Object add(@Nullable Object state, @Nullable Object[] arguments, long arrival) {
                int last = arguments.length - 1;
                return Boolean.TRUE.equals(arguments[last])
                        ? inner.add(state, Arrays.copyOf(arguments, last), arrival)
                        : state;
            }

            @Override
            public @Nullable Object subtract(@Nullable Object state, @Nullable Object[] arguments) {
                int last = arguments.length - 1;
                return Boolean.TRUE.equals(arguments[last])
                        ? inner.subtract(state, Arrays.copyOf(arguments, last))
                        : state;
            }
        };
    }

    /** Gives null until so many rows have had no null argument. */
    public static BoundAggregate nullBelow(int least, BoundAggregate inner) {
        StructType type = pair(SqlType.BIGINT, inner.stateType());
        return new Like(inner) {
            @Override
            public SqlType stateType() {
                return type;
            }

            @Override
            public Object initial() {
                return Row.of(type, 0L, inner.initial());
            }

            @Override
            public @Nullable Object add(@Nullable Object state, @Nullable Object[] arguments) {
                return hasNull(arguments)
                        ? state
                        : Row.of(type, count(state) + 1, inner.add(part(state, 1), arguments));
            }

            @Override
            public @Nullable Object add(@Nullable Object state, @Nullable Object[] arguments, long arrival) {
                return hasNull(arguments)
                        ? state
                        : Row.of(type, count(state) + 1, inner.add(part(state, 1), arguments, arrival));
            }

            @Override
            public @Nullable Object subtract(@Nullable Object state, @Nullable Object[] arguments) {
                return hasNull(arguments)
                        ? state
                        : Row.of(type, count(state) - 1, inner.subtract(part(state, 1), arguments));
            }

            @Override
            public Object merge(@Nullable Object first, @Nullable Object second) {
                return Row.of(type, count(first) + count(second), inner.merge(part(first, 1), part(second, 1)));
            }

            @Override
            public @Nullable Object result(@Nullable Object state) {
                return count(state) < least ? null : inner.result(part(state, 1));
            }
        };
    }

    /** Takes each value of its only argument once. The state is the values in order, and how often each is there. */
    public static BoundAggregate distinct(BoundAggregate inner, SqlType value, boolean onlyCounts) {
        StructType type = pair(new ArrayType(value), new ArrayType(SqlType.BIGINT));
        return new Like(inner) {
            @Override
            public SqlType stateType() {
                return type;
            }

            @Override
            public Object initial() {
                return Row.of(type, List.of(), List.of());
            }

            @Override
            public @Nullable Object add(@Nullable Object state, @Nullable Object[] arguments) {
                return arguments[0] == null ? state : plus(state, List.of(arguments[0]), List.of(1L));
            }

            @Override
            public @Nullable Object subtract(@Nullable Object state, @Nullable Object[] arguments) {
                return arguments[0] == null ? state : plus(state, List.of(arguments[0]), List.of(-1L));
            }

            @Override
            public Object merge(@Nullable Object first, @Nullable Object second) {
                return plus(first, list(second, 0), list(second, 1));
            }

            @Override
            public boolean dependsOnOrder() {
                return false;
            }

            @Override
            public @Nullable Object result(@Nullable Object state) {
                if (onlyCounts) {
                    return (long) list(state, 0).size();
                }
                Object folded = inner.initial();
                for (Object each : list(state, 0)) {
                    folded = inner.add(folded, new Object[] {each});
                }
                return inner.result(folded);
            }

            private Row plus(@Nullable Object state, List<?> more, List<?> amounts) {
                List<Object> values = new ArrayList<>(list(state, 0));
                List<Object> counts = new ArrayList<>(list(state, 1));
                for (int i = 0; i < more.size(); i++) {
                    Object given = more.get(i) instanceof Double number ? (Object) (number + 0.0) : more.get(i);
                    int at = Collections.binarySearch(values, given, Comparisons.NATURAL);
                    long count = (Long) amounts.get(i) + (at < 0 ? 0 : (Long) counts.get(at));
                    if (at < 0 && count > 0) {
                        values.add(-at - 1, given);
                        counts.add(-at - 1, count);
                    } else if (count > 0) {
                        counts.set(at, count);
                    } else if (at >= 0) {
                        values.remove(at);
                        counts.remove(at);
                    }
                }
                return Row.of(type, values, counts);
            }
        };
    }

    /** Aggregates the rows from so many before the latest to so many before it. The state is their arguments. */
    public static BoundAggregate lastRows(BoundAggregate inner, StructType arguments, int from, int to) {
        return new Like(inner) {
            @Override
            public SqlType stateType() {
                return new ArrayType(arguments);
            }

            @Override
            public Object initial() {
                return List.of();
            }

            @Override
            public Object add(@Nullable Object state, @Nullable Object[] given) {
                return merge(state, List.of(Row.of(arguments, given)));
            }

            @Override
            public Object merge(@Nullable Object first, @Nullable Object second) {
                List<Object> rows = new ArrayList<>((List<?>) Objects.requireNonNull(first));
                rows.addAll((List<?>) Objects.requireNonNull(second));
                return List.copyOf(rows.subList(Math.max(0, rows.size() - from - 1), rows.size()));
            }

            @Override
            public boolean dependsOnOrder() {
                return true;
            }

            @Override
            public boolean canSubtract() {
                return false;
            }

            @Override
            public @Nullable Object result(@Nullable Object state) {
                List<?> rows = (List<?>) Objects.requireNonNull(state);
                Object folded = inner.initial();
                for (int i = 0; i < rows.size() - to; i++) {
                    folded = inner.add(folded, ((Row) rows.get(i)).toArray());
                }
                return inner.result(folded);
            }
        };
    }

    /** The first or last value, as the only field of a struct. With no rows there is no struct. */
    public static BoundAggregate pick(SqlType value, boolean last) {
        StructType type = StructType.of(new Field("VALUE", value));
        return new Plain(type) {
            @Override
            public @Nullable Object add(@Nullable Object state, @Nullable Object[] arguments) {
                return merge(state, Row.of(type, arguments));
            }

            @Override
            public @Nullable Object merge(@Nullable Object first, @Nullable Object second) {
                return (first == null || (last && second != null)) ? second : first;
            }

            @Override
            public boolean dependsOnOrder() {
                return true;
            }

            @Override
            public boolean canSubtract() {
                return false;
            }
        };
    }

    /** Stands for a result that is kept elsewhere, and is put in the place of its state. */
    public static BoundAggregate given(SqlType type) {
        return new Plain(type);
    }

    private static StructType pair(SqlType first, SqlType second) {
        return StructType.of(new Field("FIRST", first), new Field("SECOND", second));
    }

    private static boolean hasNull(@Nullable Object[] arguments) {
        for (Object argument : arguments) {
            if (argument == null) {
                return true;
            }
        }
        return false;
    }

    private static @Nullable Object part(@Nullable Object state, int index) {
        return ((Row) Objects.requireNonNull(state)).get(index);
    }

    private static long count(@Nullable Object state) {
        return (Long) Objects.requireNonNull(part(state, 0));
    }

    private static List<?> list(@Nullable Object state, int index) {
        return (List<?>) Objects.requireNonNull(part(state, index));
    }

    /** An aggregate whose state is its result, and which no row changes. */
    private static class Plain implements BoundAggregate {
        private final SqlType type;

        Plain(SqlType type) {
            this.type = type;
        }

        @Override
        public SqlType type() {
            return type;
        }

        @Override
        public SqlType stateType() {
            return type;
        }

        @Override
        public @Nullable Object initial() {
            return null;
        }

        @Override
        public @Nullable Object add(@Nullable Object state, @Nullable Object[] arguments) {
            return state;
        }

        @Override
        public @Nullable Object merge(@Nullable Object first, @Nullable Object second) {
            return first;
        }

        @Override
        public boolean dependsOnOrder() {
            return false;
        }

        @Override
        public boolean canSubtract() {
            return true;
        }

        @Override
        public @Nullable Object subtract(@Nullable Object state, @Nullable Object[] arguments) {
            return state;
        }

        @Override
        public @Nullable Object result(@Nullable Object state) {
            return state;
        }
    }

    /** An aggregate that differs from another only where it says so. */
    private abstract static class Like implements BoundAggregate {
        private final BoundAggregate other;

        Like(BoundAggregate other) {
            this.other = other;
        }

        @Override
        public SqlType type() {
            return other.type();
        }

        @Override
        public SqlType stateType() {
            return other.stateType();
        }

        @Override
        public @Nullable Object initial() {
            return other.initial();
        }

        @Override
        public @Nullable Object merge(@Nullable Object first, @Nullable Object second) {
            return other.merge(first, second);
        }

        @Override
        public boolean dependsOnOrder() {
            return other.dependsOnOrder();
        }

        @Override
        public boolean canSubtract() {
            return other.canSubtract();
        }

        @Override
        public @Nullable Object subtract(@Nullable Object state, @Nullable Object[] arguments) {
            return other.subtract(state, arguments);
        }

        @Override
        public @Nullable Object result(@Nullable Object state) {
            return other.result(state);
        }
    }
}
