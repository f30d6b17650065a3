package io.fluxstreams.state;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a resource from being freed while it is in use. Freeing a native one too early would crash the JVM.
 *
 * <p>Lifetimes form a tree: {@link Stores} owns stores, a store owns snapshots and cursors, and a snapshot owns
 * cursors. Using a resource holds only its own lock. Ending it takes that lock exclusively, ends its children, and then
 * frees it. A child is created under its parent's lock, so none is missed, and never takes that lock later, so nothing
 * deadlocks.
 */
final class Lifetime {
    interface Work<T, E extends Exception> {
        T run() throws E;
    }

    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private final Set<Lifetime> children = ConcurrentHashMap.newKeySet(1);
    private final @Nullable Lifetime parent;
    private final Supplier<String> name;
    private final Runnable free;
    private boolean ended;

    Lifetime(Supplier<String> name, Runnable free) {
        this(null, name, free);
    }

    private Lifetime(@Nullable Lifetime parent, Supplier<String> name, Runnable free) {
        this.parent = parent;
        this.name = name;
        this.free = free;
    }

    /** Starts a lifetime that ends no later than this one. The caller has entered this one. */
    Lifetime child(Supplier<String> childName, Runnable freeChild) {
        Lifetime child = new Lifetime(this, childName, freeChild);
        children.add(child);
        return child;
    }

    /** Runs work that uses the resource, possibly alongside other threads. */
    <T, E extends Exception> T use(Work<T, E> work) throws E {
        Lock held = enter();
        try {
            return work.run();
        } finally {
            held.unlock();
        }
    }

    /** Begins a shared use, for a hot path or a result that may be null. The caller unlocks the result. */
    Lock enter() {
        return enter(lock.readLock());
    }

    /** Begins a use of a resource that is not thread-safe. The caller unlocks the result. */
    Lock enterExclusively() {
        return enter(lock.writeLock());
    }

    @SuppressWarnings("LockNotBeforeTry")
    private Lock enter(Lock held) {
        held.lock();
        if (ended) {
            held.unlock();
            throw new StoreException(StoreException.Reason.CLOSED, "Cannot use " + name() + ": it is closed.", null);
        }
        return held;
    }

    String name() {
        return name.get();
    }

    int descendants() {
        return children.stream().mapToInt(child -> 1 + child.descendants()).sum();
    }

    /** Frees everything, even if some of it fails, and then reports the first failure. */
    void end() {
        lock.writeLock().lock();
        try {
            if (!ended) {
                ended = true;
                RuntimeException failure = null;
                for (Lifetime child : children) {
                    failure = attempt(child::end, failure);
                }
                failure = attempt(free, failure);
                if (parent != null) {
                    parent.children.remove(this);
                }
                if (failure != null) {
                    throw failure;
                }
            }
        } finally {
            lock.writeLock().unlock();
        }
    }

    private static @Nullable RuntimeException attempt(Runnable step, @Nullable RuntimeException earlier) {
        try {
            step.run();
        } catch (RuntimeException e) {
            if (earlier == null) {
                return e;
            }
            earlier.addSuppressed(e);
        }
        return earlier;
    }
}
