package io.fluxstreams.state;

import static io.fluxstreams.state.Fixtures.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

class MemoryStoreTest extends StoreContract {
    @Override
    ByteStore openEmpty() {
        return Stores.inMemory();
    }

    @Override
    void closeAll() {
        store.close();
    }

    @Test
    void theTreeStaysBalanced() {
        Random random = new Random(4);
        AvlTree tree = null;
        for (int i = 0; i < 20_000; i++) {
            tree = AvlTree.put(tree, bytes(i), bytes(i));
            tree = AvlTree.put(tree, bytes(random.nextInt(20_000)), bytes(i));
            tree = AvlTree.delete(tree, bytes(random.nextInt(20_000)));
        }
        assertThat(checkedHeight(tree)).isBetween(13, 20);
    }

    private static int checkedHeight(AvlTree tree) {
        if (tree == null) {
            return 0;
        }
        int left = checkedHeight(tree.left());
        int right = checkedHeight(tree.right());
        assertThat(left - right).isBetween(-1, 1);
        return 1 + Math.max(left, right);
    }
}
