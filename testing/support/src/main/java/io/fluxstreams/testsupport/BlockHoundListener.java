package io.fluxstreams.testsupport;

import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.concurrent.ThreadPoolExecutor;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestPlan;
import org.rocksdb.AbstractRocksIterator;
import org.rocksdb.RocksDB;
import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/** Makes a blocking call on a Netty or Reactor parallel thread throw, in every test. JUnit finds it as a service. */
public final class BlockHoundListener implements TestExecutionListener {
    @Override
    public void testPlanExecutionStarted(TestPlan plan) {
        install(builder -> {});
    }

    /** Installs BlockHound, with further rules, in a JVM that JUnit did not start. */
    public static void install(BlockHoundIntegration more) {
        // Loading the native library hangs once BlockHound is in place.
        RocksDB.loadLibrary();
        BlockHound.install(builder -> {
            markAsBlocking(
                    builder,
                    RocksDB.class,
                    "open|close|closeE|destroyDB|get|multiGet.*|key.*Exists?|put|delete.*|merge|write|flush.*|compact.*"
                            + "|newIterator|getSnapshot|releaseSnapshot");
            markAsBlocking(builder, AbstractRocksIterator.class, "seek.*|next|prev");
            builder.allowBlockingCallsInside("org.slf4j.simple.SimpleLogger", "write");
            builder.allowBlockingCallsInside("ch.qos.logback.classic.Logger", "callAppenders");
            allowExecutorsTheirOwnLocks(builder);
            more.applyTo(builder);
        });
    }

    /**
     * Handing a task to an executor, or cancelling it, takes a lock for a moment. Reactor allows only some of those calls.
     * When BlockHound throws inside one of the others, the lock keeps a waiter that is gone, and the executor can stop
     * for good.
     */
    private static void allowExecutorsTheirOwnLocks(BlockHound.Builder builder) {
        for (String method : List.of("execute", "addWorker", "remove")) {
            builder.allowBlockingCallsInside(ThreadPoolExecutor.class.getName(), method);
        }
    }

    /** BlockHound cannot see into native code, so this marks the Java methods in front of it. */
    private static void markAsBlocking(BlockHound.Builder builder, Class<?> type, String names) {
        for (Method method : type.getDeclaredMethods()) {
            int modifiers = method.getModifiers();
            if (Modifier.isPublic(modifiers)
                    && !Modifier.isNative(modifiers)
                    && method.getName().matches(names)) {
                MethodType signature = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
                builder.markAsBlocking(type, method.getName(), signature.toMethodDescriptorString());
            }
        }
    }
}
