package io.fluxstreams.state;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * An immutable AVL tree of rows; null is the empty tree. A change copies only the path to its key, so every earlier
 * root stays valid and serves as a snapshot.
 */
record AvlTree(
        byte[] key,
        byte[] value,
        @Nullable AvlTree left,
        @Nullable AvlTree right,
        int height) {
    static byte @Nullable [] get(@Nullable AvlTree root, byte[] key) {
        AvlTree tree = root;
        while (tree != null) {
            int order = Arrays.compareUnsigned(key, tree.key);
            if (order == 0) {
                return tree.value;
            }
            tree = order < 0 ? tree.left : tree.right;
        }
        return null;
    }

    static AvlTree put(@Nullable AvlTree tree, byte[] key, byte[] value) {
        if (tree == null) {
            return new AvlTree(key, value, null, null, 1);
        }
        int order = Arrays.compareUnsigned(key, tree.key);
        if (order == 0) {
            return new AvlTree(tree.key, value, tree.left, tree.right, tree.height);
        }
        return order < 0
                ? tree.rebalance(put(tree.left, key, value), tree.right)
                : tree.rebalance(tree.left, put(tree.right, key, value));
    }

    static @Nullable AvlTree delete(@Nullable AvlTree tree, byte[] key) {
        if (tree == null) {
            return null;
        }
        int order = Arrays.compareUnsigned(key, tree.key);
        if (order != 0) {
            return order < 0
                    ? tree.rebalance(delete(tree.left, key), tree.right)
                    : tree.rebalance(tree.left, delete(tree.right, key));
        }
        if (tree.right == null) {
            return tree.left;
        }
        AvlTree successor = tree.right;
        while (successor.left != null) {
            successor = successor.left;
        }
        return successor.rebalance(tree.left, delete(tree.right, successor.key));
    }

    /** Returns this row with new subtrees, whose heights differ by two at most, rotated back into balance. */
    private AvlTree rebalance(@Nullable AvlTree low, @Nullable AvlTree high) {
        if (low != null && low.height > heightOf(high) + 1) {
            if (heightOf(low.left) >= heightOf(low.right)) {
                return low.withChildren(low.left, withChildren(low.right, high));
            }
            AvlTree middle = requireNonNull(low.right);
            return middle.withChildren(low.withChildren(low.left, middle.left), withChildren(middle.right, high));
        }
        if (high != null && high.height > heightOf(low) + 1) {
            if (heightOf(high.right) >= heightOf(high.left)) {
                return high.withChildren(withChildren(low, high.left), high.right);
            }
            AvlTree middle = requireNonNull(high.left);
            return middle.withChildren(withChildren(low, middle.left), high.withChildren(middle.right, high.right));
        }
        return withChildren(low, high);
    }

    private AvlTree withChildren(@Nullable AvlTree low, @Nullable AvlTree high) {
        return new AvlTree(key, value, low, high, 1 + Math.max(heightOf(low), heightOf(high)));
    }

    private static int heightOf(@Nullable AvlTree tree) {
        return tree == null ? 0 : tree.height;
    }
}
