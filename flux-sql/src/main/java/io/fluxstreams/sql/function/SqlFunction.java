package io.fluxstreams.sql.function;

import io.fluxstreams.sql.type.SqlType;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a public method callable from SQL. Methods of one name are forms of one function, and a call takes the form that
 * needs the least widening. Any thread may call the method, and it must neither block nor change its arguments.
 *
 * <p>It must give equal results for equal arguments, because it is called again to take a table's row back. One that reads
 * a clock, chance or another system belongs only on a stream's records, or in a pull query.
 *
 * <p>Parameters and results have the classes listed at {@link SqlType}, or their primitives. They may also be type
 * variables, or Java records, which stand for structs with names in upper case. A parameter may further be
 * {@code Object} for any value, {@code TimeUnit} for a bare unit, {@code Function}, {@code BiFunction} or
 * {@link TriFunction} for a lambda, or variadic. A first parameter of the class {@link Call} takes no argument.
 *
 * <p>If an argument is null, the result is null and the method is not called, unless that parameter is marked
 * {@code Nullable}. If the method throws, the result is null and the failure is logged.
 *
 * <p>A method that returns an {@link Aggregate} is an aggregate function. It is called once for each use in a
 * statement, and its own parameters are constants that follow the aggregated values in the call.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface SqlFunction {
    /** What the function does, as DESCRIBE FUNCTION shows it. */
    String value() default "";

    /** The name in SQL. By default it is made from the method's, so that {@code netPrice} is NET_PRICE. */
    String name() default "";

    /** Whether this is a table function, which returns a {@code List} and gives one row for each element. */
    boolean table() default false;

    /**
     * The name of a static method of the same class that takes a {@link Call} and gives the result's {@link SqlType}.
     * Without it, a {@code BigDecimal} or {@code Row} result has the type of the first such argument. The method may
     * refuse a call by throwing an {@code IllegalArgumentException}.
     */
    String returns() default "";

    /** Examples for the documentation, each like {@code "NET_PRICE(119) gives 100"}. */
    String[] examples() default {};
}
