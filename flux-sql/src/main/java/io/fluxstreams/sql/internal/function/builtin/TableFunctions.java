package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.value.SizeLimits;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

final class TableFunctions {
    private TableFunctions() {}

    @SqlFunction(
            table = true,
            value = "A row for each element. An empty or null array gives none.",
            examples = "EXPLODE(ARRAY[7, 8]) gives 7; 8")
    static <T> List<T> explode(List<T> array) {
        return array;
    }

    @SqlFunction(
            table = true,
            value = "A row for each way to replace some of the elements by null.",
            examples = "CUBE_EXPLODE(ARRAY['a', 'b']) gives [null, null]; [null, b]; [a, null]; [a, b]")
    static <T> List<List<T>> cubeExplode(List<T> array) {
        int[] present = IntStream.range(0, array.size())
                .filter(i -> array.get(i) != null)
                .toArray();
        long count = 1L << Math.min(present.length, Integer.SIZE);
        SizeLimits.checkElements(count * array.size());
        List<List<T>> rows = new ArrayList<>();
        for (int kept = 0; kept < count; kept++) {
            List<T> row = new ArrayList<>(array);
            for (int i = 0; i < present.length; i++) {
                if (((kept >> (present.length - 1 - i)) & 1) == 0) {
                    row.set(present[i], null);
                }
            }
            rows.add(row);
        }
        return rows;
    }
}
