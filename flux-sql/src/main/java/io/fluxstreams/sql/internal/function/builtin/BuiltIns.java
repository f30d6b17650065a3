package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.internal.function.FunctionRegistry;
import java.util.List;

/** The registry of the built-in functions. */
public final class BuiltIns {
    /** A class of functions, and its heading in the reference. */
    public record FunctionFamily(String title, Class<?> functions) {}

    public static final List<FunctionFamily> FAMILIES = List.of(
            new FunctionFamily("Nulls and choices", ChoiceFunctions.class),
            new FunctionFamily("Signs and rounding", RoundingFunctions.class),
            new FunctionFamily("Mathematics", MathFunctions.class),
            new FunctionFamily("Strings", StringFunctions.class),
            new FunctionFamily("Masks", MaskFunctions.class),
            new FunctionFamily("Regular expressions", RegexFunctions.class),
            new FunctionFamily("Bytes and encodings", BytesFunctions.class),
            new FunctionFamily("Dates and times", TimeFunctions.class),
            new FunctionFamily("Arrays", ArrayFunctions.class),
            new FunctionFamily("Maps", MapFunctions.class),
            new FunctionFamily("Lambdas", LambdaFunctions.class),
            new FunctionFamily("JSON", JsonFunctions.class),
            new FunctionFamily("URLs", UrlFunctions.class),
            new FunctionFamily("Table functions", TableFunctions.class),
            new FunctionFamily("Aggregates that count and add", SumAggregates.class),
            new FunctionFamily("Statistical aggregates", StatisticalAggregates.class),
            new FunctionFamily("Aggregates that choose values", ChoiceAggregates.class),
            new FunctionFamily("Aggregates that collect values", CollectingAggregates.class));

    private static final FunctionRegistry REGISTRY = load();

    private BuiltIns() {}

    public static FunctionRegistry registry() {
        return REGISTRY;
    }

    private static FunctionRegistry load() {
        FunctionRegistry registry = new FunctionRegistry();
        for (FunctionFamily family : FAMILIES) {
            registry = registry.with(family.functions());
        }
        return registry;
    }
}
