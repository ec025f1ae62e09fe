/* The Direct3D 9 and 11 game. */
#include "game.h"
#include <d3d11.h>
#include <d3d9.h>

static IDXGISwapChain *swapchain;
static ID3D11DeviceContext *context;
static ID3D11RenderTargetView *target;
static ID3D11Device *device11;
static IDirect3DDevice9 *device9;
static D3DPRESENT_PARAMETERS parameters;

static void start_shader(ID3D11Device *device)
{
    ID3DBlob *corner = compile("corner", "vs_4_0"), *shade = compile("shade", "ps_4_0");
    ID3D11VertexShader *vertex;
    ID3D11PixelShader *pixel;
    check(ID3D11Device_CreateVertexShader(device, ID3D10Blob_GetBufferPointer(corner),
                                          ID3D10Blob_GetBufferSize(corner), NULL, &vertex),
          "making the vertex shader");
    check(ID3D11Device_CreatePixelShader(device, ID3D10Blob_GetBufferPointer(shade), ID3D10Blob_GetBufferSize(shade),
                                         NULL, &pixel),
          "making the pixel shader");
    D3D11_VIEWPORT whole = {.Width = WIDTH, .Height = HEIGHT, .MaxDepth = 1};
    ID3D11DeviceContext_VSSetShader(context, vertex, NULL, 0);
    ID3D11DeviceContext_PSSetShader(context, pixel, NULL, 0);
    ID3D11DeviceContext_RSSetViewports(context, 1, &whole);
    ID3D11DeviceContext_IASetPrimitiveTopology(context, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
}

static void view_buffer(void)
{
    ID3D11Resource *buffer;
    check(IDXGISwapChain_GetBuffer(swapchain, 0, &IID_ID3D11Resource, (void **)&buffer), "getting the buffer");
    check(ID3D11Device_CreateRenderTargetView(device11, buffer, NULL, &target), "making the view");
    ID3D11Resource_Release(buffer);
}

static void start_11(HWND window)
{
    DXGI_SWAP_CHAIN_DESC description = {
        .BufferDesc = {.Width = WIDTH, .Height = HEIGHT, .Format = DXGI_FORMAT_B8G8R8A8_UNORM},
        .SampleDesc = {.Count = 1},
        .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
        .BufferCount = 2,
        .OutputWindow = window,
        .Windowed = TRUE,
        .SwapEffect = DXGI_SWAP_EFFECT_FLIP_DISCARD,
    };
    check(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION,
                                        &description, &swapchain, &device11, NULL, &context),
          "making the device");
    view_buffer();
    if (setting("GAME_REFLEX"))
        start_reflex((IUnknown *)device11);
    if (shader_turns)
        start_shader(device11);
}

static UINT interval_9(int interval)
{
    return interval ? D3DPRESENT_INTERVAL_ONE << (interval - 1) : D3DPRESENT_INTERVAL_IMMEDIATE;
}

static void start_9(HWND window, int interval)
{
    parameters = (D3DPRESENT_PARAMETERS){
        .BackBufferWidth = WIDTH,
        .BackBufferHeight = HEIGHT,
        .BackBufferFormat = D3DFMT_X8R8G8B8,
        .BackBufferCount = 1,
        .SwapEffect = D3DSWAPEFFECT_DISCARD,
        .hDeviceWindow = window,
        .Windowed = TRUE,
        .PresentationInterval = interval_9(interval),
    };
    IDirect3D9 *direct3d = Direct3DCreate9(D3D_SDK_VERSION);
    check(direct3d ? S_OK : E_FAIL, "starting Direct3D 9");
    check(IDirect3D9_CreateDevice(direct3d, 0, D3DDEVTYPE_HAL, window, D3DCREATE_HARDWARE_VERTEXPROCESSING | D3DCREATE_FPU_PRESERVE,
                                  &parameters, &device9),
          "making the device");
}

static void start(HWND window, int interval)
{
    if (setting("GAME_DIRECT3D") == 9)
        start_9(window, interval);
    else
        start_11(window);
}

/* A new size makes the translator remake its swapchain. */
static void resize(UINT width)
{
    if (device9) {
        parameters.BackBufferWidth = width;
        check(IDirect3DDevice9_Reset(device9, &parameters), "the reset");
        return;
    }
    ID3D11DeviceContext_OMSetRenderTargets(context, 0, NULL, NULL);
    ID3D11RenderTargetView_Release(target);
    check(IDXGISwapChain_ResizeBuffers(swapchain, 0, width, HEIGHT, DXGI_FORMAT_UNKNOWN, 0), "the resize");
    view_buffer();
}

/* Direct3D 9 allows an interval above 1 only in full screen. */
static void change_interval_9(int interval)
{
    parameters.PresentationInterval = interval_9(interval);
    parameters.Windowed = interval < 2;
    parameters.BackBufferHeight = parameters.Windowed ? HEIGHT : GetSystemMetrics(SM_CYSCREEN);
    resize(parameters.Windowed ? WIDTH : GetSystemMetrics(SM_CXSCREEN));
    if (parameters.Windowed)
        SetWindowPos(parameters.hDeviceWindow, NULL, 0, 0, WIDTH, HEIGHT, SWP_NOZORDER);
}

static void draw(uint32_t frame, int interval)
{
    int64_t every = setting("GAME_RESIZE_EVERY");
    if (every && frame % every == 0)
        resize(WIDTH - frame / every % 2);
    uint32_t colour = FIRST_COLOUR + frame;
    if (device9) {
        if (parameters.PresentationInterval != interval_9(interval))
            change_interval_9(interval);
        check(IDirect3DDevice9_Clear(device9, 0, NULL, D3DCLEAR_TARGET, 0xff000000 | colour, 0, 0), "the clear");
        check(IDirect3DDevice9_Present(device9, NULL, NULL, NULL, NULL), "the present");
        return;
    }
    float channels[] = {(colour >> 16) / 255.0f, (colour >> 8 & 255) / 255.0f, (colour & 255) / 255.0f, 1};
    mark(frame, SUBMIT_START);
    if (shader_turns) {
        ID3D11DeviceContext_OMSetRenderTargets(context, 1, &target, NULL);
        ID3D11DeviceContext_Draw(context, 3, 0);
    }
    ID3D11DeviceContext_ClearRenderTargetView(context, target, channels);
    mark(frame, SUBMIT_END);
    mark(frame, PRESENT_START);
    check(IDXGISwapChain_Present(swapchain, interval, 0), "the present");
    mark(frame, PRESENT_END);
}
