package io.fluxstreams.sql.internal.function;

import io.fluxstreams.sql.function.Aggregate;
import io.fluxstreams.sql.function.TableAggregate;
import io.fluxstreams.sql.internal.value.Conversion;
import io.fluxstreams.sql.type.SqlType;
import org.jspecify.annotations.Nullable;

/** An {@link Aggregate} bound to a call. */
@SuppressWarnings("NullAway") // It does not read the nullness of type arguments, and states and inputs may be null.
final class JavaAggregate implements BoundAggregate {
    private final String name;
    private final Aggregate<@Nullable Object, @Nullable Object, Object> aggregate;
    private final Invoker input;
    private final boolean takesNull;
    private final SqlType stateType;
    private final SqlType type;
    private final Conversion load;
    private final Conversion store;
    private final Conversion result;
    private final boolean convertsState;

    JavaAggregate(
            Overload form,
            Aggregate<@Nullable Object, @Nullable Object, Object> aggregate,
            Invoker input,
            SqlType stateType,
            SqlType type) {
        this.name = form.name;
        this.aggregate = aggregate;
        this.input = input;
        this.takesNull = !(form.aggregate.get(0) instanceof TypePattern.RecordOf)
                && form.slots.get(0).nullable();
        this.stateType = stateType;
        this.type = type;
        this.load = JavaValues.toJava(form.aggregate.get(1));
        this.store = JavaValues.toSql(form.aggregate.get(1), stateType);
        this.result = JavaValues.toSql(form.result, type);
        this.convertsState = load != Conversion.IDENTITY || store != Conversion.IDENTITY;
    }

    @Override
    public SqlType type() {
        return type;
    }

    @Override
    public SqlType stateType() {
        return stateType;
    }

    @Override
    public @Nullable Object initial() {
        return store.apply(aggregate.initial());
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object[] arguments) {
        Object value = input.invoke(arguments);
        if (value == null && !takesNull) {
            return state;
        }
        return convertsState ? store.apply(aggregate.add(load.apply(state), value)) : aggregate.add(state, value);
    }

    @Override
    public @Nullable Object add(@Nullable Object state, @Nullable Object[] arguments, long arrival) {
        if (!(aggregate instanceof NumberedAggregate<@Nullable Object, @Nullable Object, Object> numbered)) {
            return add(state, arguments);
        }
        Object value = input.invoke(arguments);
        return value == null && !takesNull ? state : store.apply(numbered.add(load.apply(state), value, arrival));
    }

    @Override
    public @Nullable Object merge(@Nullable Object first, @Nullable Object second) {
        return store.apply(aggregate.merge(load.apply(first), load.apply(second)));
    }

    @Override
    public boolean dependsOnOrder() {
        return aggregate.dependsOnOrder();
    }

    @Override
    public boolean canSubtract() {
        return aggregate instanceof TableAggregate;
    }

    @Override
    public @Nullable Object subtract(@Nullable Object state, @Nullable Object[] arguments) {
        if (!(aggregate instanceof TableAggregate<@Nullable Object, @Nullable Object, Object> reversible)) {
            throw new IllegalStateException(name + " cannot take a value back.");
        }
        Object value = input.invoke(arguments);
        return value == null && !takesNull ? state : store.apply(reversible.subtract(load.apply(state), value));
    }

    @Override
    public @Nullable Object result(@Nullable Object state) {
        return result.apply(aggregate.result(load.apply(state)));
    }
}
