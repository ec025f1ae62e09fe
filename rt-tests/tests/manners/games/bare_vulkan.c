// Plays both the loader above the layer at LAYER and the driver below it.
#include "bare.h"
#include <dlfcn.h>
#include <string.h>
#include <vulkan/vk_layer.h>

// Every dispatchable handle points at the loader's table.
static void *table = &table;
static VkDevice device;
static VkSwapchainKHR swapchain;
static PFN_vkGetDeviceProcAddr in_layer;
static PFN_vkAcquireNextImageKHR acquire;
static PFN_vkQueuePresentKHR present;

#pragma GCC diagnostic ignored "-Wunused-parameter"
static VkResult succeed(void) { return VK_SUCCESS; }
static VkResult make_instance(void *info, void *allocator, void **made) { return *made = &table, VK_SUCCESS; }
static VkResult make_device(void *gpu, void *info, void *allocator, void **made) { return *made = &table, VK_SUCCESS; }
static VkResult make_object(void *device, void *info, void *allocator, uint64_t *made) { return *made = 1, VK_SUCCESS; }
static VkResult count_present(void) { return present_in_driver(), VK_SUCCESS; }

static PFN_vkVoidFunction in_driver_by_name(void *handle, const char *name) {
    const struct { const char *name; void *function; } all[] = {
        {"vkCreateInstance", make_instance}, {"vkCreateDevice", make_device}, {"vkDestroyDevice", succeed},
        {"vkCreateSwapchainKHR", make_object}, {"vkDestroySwapchainKHR", succeed},
        {"vkAcquireNextImageKHR", succeed}, {"vkQueuePresentKHR", count_present}, {"vkQueueSubmit", succeed},
        {"vkCreateFence", make_object}, {"vkResetFences", succeed}, {"vkWaitForFences", succeed}, {"vkDestroyFence", succeed},
    };
    for (size_t at = 0; at < sizeof all / sizeof *all; at++)
        if (!strcmp(name, all[at].name)) return all[at].function;
    return NULL;
}

void open_window(void) {
    VkNegotiateLayerInterface layer = {.sType = LAYER_NEGOTIATE_INTERFACE_STRUCT, .loaderLayerInterfaceVersion = 2};
    ((PFN_vkNegotiateLoaderLayerInterfaceVersion)dlsym(dlopen(LAYER, RTLD_NOW), "vkNegotiateLoaderLayerInterfaceVersion"))(&layer);
    void *below = in_driver_by_name;

    VkInstance instance;
    VkLayerInstanceCreateInfo instance_link = {.sType = VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, .function = VK_LAYER_LINK_INFO,
                                               .u.pLayerInfo = &(VkLayerInstanceLink){.pfnNextGetInstanceProcAddr = below}};
    VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pNext = &instance_link};
    ((PFN_vkCreateInstance)layer.pfnGetInstanceProcAddr(NULL, "vkCreateInstance"))(&instance_info, NULL, &instance);

    VkLayerDeviceCreateInfo device_link = {.sType = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, .function = VK_LAYER_LINK_INFO,
                                           .u.pLayerInfo = &(VkLayerDeviceLink){NULL, below, below}};
    VkDeviceCreateInfo device_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pNext = &device_link};
    ((PFN_vkCreateDevice)layer.pfnGetInstanceProcAddr(instance, "vkCreateDevice"))((VkPhysicalDevice)&table, &device_info, NULL, &device);

    in_layer = layer.pfnGetDeviceProcAddr;
    VkSwapchainCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR, .minImageCount = 3, .presentMode = VK_PRESENT_MODE_IMMEDIATE_KHR};
    ((PFN_vkCreateSwapchainKHR)in_layer(device, "vkCreateSwapchainKHR"))(device, &info, NULL, &swapchain);
    acquire = (PFN_vkAcquireNextImageKHR)in_layer(device, "vkAcquireNextImageKHR");
    present = (PFN_vkQueuePresentKHR)in_layer(device, "vkQueuePresentKHR");
}

void draw(void) {
    uint32_t image = 0;
    acquire(device, swapchain, UINT64_MAX, VK_NULL_HANDLE, VK_NULL_HANDLE, &image);
    VkPresentInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, .swapchainCount = 1, .pSwapchains = &swapchain, .pImageIndices = &image};
    present((VkQueue)&table, &info);
}

void close_window(void) {
    ((PFN_vkDestroySwapchainKHR)in_layer(device, "vkDestroySwapchainKHR"))(device, swapchain, NULL);
    ((PFN_vkDestroyDevice)in_layer(device, "vkDestroyDevice"))(device, NULL);
}
