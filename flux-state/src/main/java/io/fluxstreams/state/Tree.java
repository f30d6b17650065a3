package io.fluxstreams.state;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * An immutable AVL tree of rows; null is the empty tree. A change copies only the path to its key, so every earlier root
 * stays valid and is a snapshot for free.
 */
record Tree(
        byte[] key,
        byte[] value,
        @Nullable Tree left,
        @Nullable Tree right,
        int height) {
    static byte @Nullable [] get(@Nullable Tree root, byte[] key) {
        Tree tree = root;
        while (tree != null) {
            int order = Arrays.compareUnsigned(key, tree.key);
            if (order == 0) {
                return tree.value;
            }
            tree = order < 0 ? tree.left : tree.right;
        }
        return null;
    }

    static Tree put(@Nullable Tree tree, byte[] key, byte[] value) {
        if (tree == null) {
            return new Tree(key, value, null, null, 1);
        }
        int order = Arrays.compareUnsigned(key, tree.key);
        if (order == 0) {
            return new Tree(tree.key, value, tree.left, tree.right, tree.height);
        }
        return order < 0
                ? tree.balancedOver(put(tree.left, key, value), tree.right)
                : tree.balancedOver(tree.left, put(tree.right, key, value));
    }

    static @Nullable Tree delete(@Nullable Tree tree, byte[] key) {
        if (tree == null) {
            return null;
        }
        int order = Arrays.compareUnsigned(key, tree.key);
        if (order != 0) {
            return order < 0
                    ? tree.balancedOver(delete(tree.left, key), tree.right)
                    : tree.balancedOver(tree.left, delete(tree.right, key));
        }
        if (tree.right == null) {
            return tree.left;
        }
        Tree successor = tree.right;
        while (successor.left != null) {
            successor = successor.left;
        }
        return successor.balancedOver(tree.left, delete(tree.right, successor.key));
    }

    /** Returns this row over two subtrees whose heights differ by two at most, rotated back into balance. */
    private Tree balancedOver(@Nullable Tree low, @Nullable Tree high) {
        if (low != null && low.height > heightOf(high) + 1) {
            if (heightOf(low.left) >= heightOf(low.right)) {
                return low.over(low.left, over(low.right, high));
            }
            Tree middle = requireNonNull(low.right);
            return middle.over(low.over(low.left, middle.left), over(middle.right, high));
        }
        if (high != null && high.height > heightOf(low) + 1) {
            if (heightOf(high.right) >= heightOf(high.left)) {
                return high.over(over(low, high.left), high.right);
            }
            Tree middle = requireNonNull(high.left);
            return middle.over(over(low, middle.left), high.over(middle.right, high.right));
        }
        return over(low, high);
    }

    private Tree over(@Nullable Tree low, @Nullable Tree high) {
        return new Tree(key, value, low, high, 1 + Math.max(heightOf(low), heightOf(high)));
    }

    private static int heightOf(@Nullable Tree tree) {
        return tree == null ? 0 : tree.height;
    }
}
