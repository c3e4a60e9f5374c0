import java.io.FileWriter;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/** Starts YARN in one process, and then writes its settings to the file that is named. */
public class MiniYarn {
    public static void main(String[] arguments) throws Exception {
        // YARN's threads would keep a JVM alive whose start has failed.
        Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            System.exit(1);
        });
        YarnConfiguration settings = new YarnConfiguration();
        // By default it refuses a disk that is nine tenths full, however much room is left.
        settings.setFloat(YarnConfiguration.NM_MAX_PER_DISK_UTILIZATION_PERCENTAGE, 100);
        settings.set("yarn.nodemanager.disk-health-checker.enable", "false");
        settings.set("yarn.nodemanager.pmem-check-enabled", "false");
        settings.set("yarn.nodemanager.vmem-check-enabled", "false");
        settings.set("yarn.minicluster.yarn.nodemanager.resource.memory-mb", "8192");
        settings.set("yarn.scheduler.capacity.root.queues", "default");
        settings.set("yarn.scheduler.capacity.root.default.capacity", "100");
        settings.set("yarn.scheduler.capacity.maximum-am-resource-percent", "1");
        MiniYARNCluster cluster = new MiniYARNCluster("yarn", 1, 1, 1);
        cluster.init(settings);
        cluster.start();
        cluster.waitForNodeManagersToConnect(60_000);
        try (FileWriter file = new FileWriter(arguments[0])) {
            cluster.getConfig().writeXml(file);
        }
        Thread.currentThread().join();
    }
}
