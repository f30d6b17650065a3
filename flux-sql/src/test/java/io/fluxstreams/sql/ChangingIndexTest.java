package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.type.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pull queries on an index of two pages, in which rows move after the first page has been read. */
class ChangingIndexTest {
    private static final int ROWS = 1100;
    private static final List<Integer> IDS =
            IntStream.rangeClosed(1, ROWS).boxed().toList();

    private final AtomicReference<Runnable> atFirstRow = new AtomicReference<>(() -> {});
    private final AtomicInteger reads = new AtomicInteger();
    private final Run run = new Run(Run.json().functions(this).execute("""
                    CREATE SOURCE TABLE accounts (id INT PRIMARY KEY, bank STRING, balance INT);
                    CREATE INDEX by_balance ON accounts (balance);
                    CREATE INDEX by_bank ON accounts (bank)"""), 1);

    ChangingIndexTest() {
        run.sql.bind("pad", "x".repeat(400_000));
        run.driver.holdCommits();
        IDS.forEach(id -> setBalance(id, id));
        run.driver.releaseCommits();
    }

    @AfterEach
    void close() {
        run.close();
    }

    @SqlFunction("True, once the test has had its turn.")
    boolean seen(int id) {
        reads.incrementAndGet();
        atFirstRow.getAndSet(() -> {}).run();
        return true;
    }

    @Test
    void aRowThatMovesAheadCountsOnce() {
        atFirstRow.set(() -> setBalance(1, 5000));

        assertThat(run.pull("SELECT COUNT(*) n, SUM(id) s FROM accounts WHERE balance >= 0 AND seen(id)"))
                .containsExactly("{N=1100, S=605550}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"id", "id, :pad AS pad"})
    void aListOfAnySizeHasEachRowOnce(String columns) {
        atFirstRow.set(this::swapEnds);

        assertThat(ids("SELECT " + columns + " FROM accounts WHERE balance >= 0 AND seen(id)"))
                .containsExactlyInAnyOrderElementsOf(IDS);
    }

    @Test
    void aSortedListHasEachRowOnceAndInOrder() {
        atFirstRow.set(this::swapEnds);
        List<Integer> expected = new ArrayList<>(IDS);
        expected.set(0, ROWS);
        expected.set(ROWS - 1, 1);

        assertThat(ids("SELECT id FROM accounts WHERE seen(id) ORDER BY balance"))
                .isEqualTo(expected);
    }

    @Test
    void aSortedListThatIsTooLargeToSortIsRefusedOnlyIfTheIndexChanges() {
        String query = "SELECT id, :pad AS pad FROM accounts WHERE seen(id) ORDER BY balance";
        assertThat(ids(query)).isEqualTo(IDS);

        atFirstRow.set(this::swapEnds);
        assertThatThrownBy(() -> ids(query))
                .isInstanceOf(StatementException.class)
                .hasMessageContaining("changed while this query read its index");
    }

    @Test
    void theTableIsNotReadWhereNoRowCanHaveMoved() {
        assertThat(ids("SELECT id FROM accounts WHERE seen(id) AND balance >= 0"))
                .isEqualTo(IDS);
        assertThat(reads.getAndSet(0)).isEqualTo(ROWS);

        atFirstRow.set(this::swapEnds);
        assertThat(ids("SELECT id FROM accounts WHERE seen(id) ORDER BY balance LIMIT 3"))
                .containsExactly(1, 2, 3);
        assertThat(reads.getAndSet(0)).isLessThan(ROWS);

        atFirstRow.set(() -> setBalance(2, 7));
        assertThat(ids("SELECT id FROM accounts WHERE seen(id) AND bank = 'a'"))
                .containsExactlyInAnyOrderElementsOf(IDS);
        assertThat(reads).hasValue(ROWS);
    }

    private void swapEnds() {
        setBalance(1, ROWS);
        setBalance(ROWS, 1);
    }

    private void setBalance(int id, int balance) {
        run.send("ACCOUNTS", String.valueOf(id), "{'bank':'a','balance':" + balance + "}");
    }

    private List<Integer> ids(String query) {
        return run.sql
                .query(run.driver.app(), Row.class, query)
                .map(row -> (Integer) row.get(0))
                .collectList()
                .block();
    }
}
