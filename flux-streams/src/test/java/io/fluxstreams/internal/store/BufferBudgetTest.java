package io.fluxstreams.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BufferBudgetTest {
    private final MemoryBudget budget = new MemoryBudget(1200);

    @Test
    void idleAccountsTakeNothingFromBusyOnes() {
        List<MemoryBudget.Account> accounts =
                Stream.generate(budget::open).limit(100).toList();
        accounts.get(0).setBusy(true);
        accounts.get(1).setBusy(true);

        assertThat(accounts.get(0).share()).isEqualTo(600);
        assertThat(accounts.get(2).share()).isEqualTo(400);
        accounts.get(1).setBusy(false);
        assertThat(accounts.get(0).share()).isEqualTo(1200);
    }

    @Test
    void aClosedAccountLeavesNothingBehind() {
        MemoryBudget.Account account = budget.open();
        account.setBusy(true);
        account.charge(100);
        account.close();
        account.setBusy(true);
        account.charge(-40);

        assertThat(budget.used()).isZero();
        assertThat(budget.open().share()).isEqualTo(1200);
    }
}
